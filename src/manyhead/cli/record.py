"""`manyhead record`."""

from pathlib import Path

from manyhead.cli.arguments import count, policy_parser, whole


def main(arguments: list[str]) -> None:
    parser = policy_parser("record", "Film a policy.")
    parser.add_argument("--output", type=Path, help="FILE.mp4 or FILE.gif; by default beside RUN")
    parser.add_argument("--episodes", type=count, default=1)
    parser.add_argument("--max-steps", type=count, default=2000, help="of each episode")
    parser.add_argument("--seed", type=whole, default=0)
    given = parser.parse_args(arguments)

    from manyhead.deploy.policy import load_with_env
    from manyhead.deploy.video import record

    trained, maker = load_with_env(given.run, given.risk_level, given.target_return)
    path = given.output or (
        given.run / "video.mp4" if given.run.is_dir() else given.run.with_suffix(".mp4")
    )
    evaluation = record(trained.policy, maker, path, given.episodes, given.seed, given.max_steps)
    print(f"Wrote {path}. Returns: {', '.join(f'{total:.1f}' for total in evaluation.returns)}")
