"""`manyhead eval`."""

import json
from pathlib import Path

from manyhead.cli.arguments import add_trial_options, policy_parser


def main(arguments: list[str]) -> None:
    parser = policy_parser(
        "eval", "Return statistics of a policy, on episodes that it has not seen."
    )
    parser.add_argument(
        "overrides", nargs="*", help="of the environment; lists make a grid: env.kwargs.g=5,10,15"
    )
    add_trial_options(parser)
    parser.add_argument("--stochastic", action="store_true", help="explore as in training")
    parser.add_argument("--json", action="store_true", help="print the numbers and every return")
    parser.add_argument("--output", type=Path, help="FILE.csv, or FILE.html with a picture")
    given = parser.parse_intermixed_args(arguments)

    from manyhead.algos.features.limits import Limits
    from manyhead.deploy.policy import load_with_env
    from manyhead.report.grid import Trial, grid_of, points_of
    from manyhead.report.grid_page import require_output, show
    from manyhead.report.returns import describe, summarize

    require_output(given.output)
    grid = grid_of(given.overrides)
    trained, _ = load_with_env(given.run, given.risk_level, given.target_return)
    measure, constraint = trained.policy.measure, trained.config.get("constraint")
    tail = given.tail or (measure.for_scores.parameter if measure.is_of_episodes else 0.1)
    trial = Trial(given.episodes, given.seed, tail, "explore" if given.stochastic else "best")
    if len(points := points_of(grid)) > 1 or given.output:
        if given.json:
            parser.error("--json is for one evaluation. For a grid, use --output FILE.csv.")
        show(list(trial.rows(trained, grid)), list(grid), tail, given.output)
        return
    limits = Limits.of(constraint) if constraint else None
    summary = summarize(trial.play(trained, points[0]), tail, limits)
    print(json.dumps(summary) if given.json else describe(summary))
