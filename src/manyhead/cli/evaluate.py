"""`manyhead eval`."""

import json
from contextlib import closing

from manyhead.cli.arguments import count, fraction, policy_parser, whole


def main(arguments: list[str]) -> None:
    parser = policy_parser(
        "eval", "Return statistics of a policy, on episodes that it has not seen."
    )
    parser.add_argument("--episodes", type=count, default=100)
    parser.add_argument("--seed", type=whole, default=0)
    parser.add_argument(
        "--tail", type=fraction, default=0.1, help="the fraction of episodes in the CVaR"
    )
    parser.add_argument("--stochastic", action="store_true", help="explore as in training")
    parser.add_argument("--json", action="store_true", help="print the numbers and every return")
    given = parser.parse_args(arguments)

    from manyhead.config.build import build_evaluator
    from manyhead.deploy.policy import load_with_env
    from manyhead.report.returns import describe, summarize
    from manyhead.streams import derive_seed

    trained, maker = load_with_env(given.run, given.risk_level, given.target_return)
    plan = trained.config["eval"]
    copies = min(given.episodes, maker.count if plan["count"] == "auto" else plan["count"])
    with closing(maker.for_evaluation(copies)) as env:
        trained.require_spaces_of(env)
        seed, mode = derive_seed(given.seed, "fresh"), "explore" if given.stochastic else "best"
        evaluate = build_evaluator(trained.config)
        evaluation = evaluate(trained.policy, env, given.episodes, seed, plan["max_steps"], mode)
    summary = summarize(evaluation, given.tail)
    print(json.dumps(summary) if given.json else describe(summary))
