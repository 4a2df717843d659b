"""`manyhead export`."""

from pathlib import Path

from manyhead.cli.arguments import policy_parser


def main(arguments: list[str]) -> None:
    parser = policy_parser(
        "export", "Write a policy from raw observation to the environment's action."
    )
    parser.add_argument("--output", type=Path, required=True, help="FILE.onnx, or FILE.pt2")
    given = parser.parse_args(arguments)

    from manyhead.deploy.export import export
    from manyhead.deploy.policy import load_policy

    trained = load_policy(given.run, given.risk_level, given.target_return)
    module, difference = export(trained, given.output)
    print(f"Wrote {given.output}, which is within {difference:.1g} of the live policy.")
    for name, tensor in zip(module.inputs, module.example(1), strict=True):
        shape = ", ".join(map(str, ["batch", *tensor.shape[1:]]))
        print(f"  input   {name}: {str(tensor.dtype).removeprefix('torch.')} [{shape}]")
    print(*(f"  output  {name}" for name in module.outputs), sep="\n")
