"""`manyhead compare`."""

import re
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from manyhead.cli.arguments import add_trial_options


def main(arguments: list[str]) -> None:
    parser = ArgumentParser("manyhead compare", description="Compare runs over their seeds.")
    parser.add_argument(
        "folders", nargs="+", metavar="DIR", help="runs, folders of runs, and a grid as for eval"
    )
    parser.add_argument(
        "--output", type=Path, help="the FILE.html to write; for a grid, also FILE.csv"
    )
    parser.add_argument(
        "--metric",
        default="return_mean",
        help="what ranks the runs, such as info/is_success; --metric=-NAME where lower is better",
    )
    add_trial_options(parser)
    given = parser.parse_intermixed_args(arguments)
    overrides = [item for item in given.folders if re.match(r"\+*(env|eval)\.[\w.]+=", item)]
    folders = [Path(item) for item in given.folders if item not in overrides]
    if not overrides and any(
        vars(given)[k] != parser.get_default(k) for k in ("episodes", "seed", "tail")
    ):
        parser.error("--episodes, --seed and --tail are for a grid, such as env.kwargs.g=5,10.")

    from manyhead.report.groups import group_runs, read_runs
    from manyhead.report.page import write_page
    from manyhead.report.tables import as_text, sections

    tasks = group_runs(read_runs(folders, given.metric))
    if overrides:
        _on_a_grid(tasks, overrides, given)
        return
    report = sections(tasks)
    print(*map(as_text, report), sep="\n\n")
    if given.output:
        write_page(report, given.output)
        print(f"\nWrote {given.output}")


def _on_a_grid(tasks: dict[str, Any], overrides: list[str], given: Namespace) -> None:
    from manyhead.deploy.policy import load_with_env
    from manyhead.report.grid import RUN, Trial, grid_of
    from manyhead.report.grid_page import require_output, show

    require_output(given.output)
    grid, trial = grid_of(overrides), Trial(given.episodes, given.seed, given.tail or 0.1)
    rows = [
        {RUN: f"{name}: {label}" if len(tasks) > 1 else label, "seed": run.config["seed"]} | row
        for name, groups in tasks.items()
        for label, runs in groups.items()
        for run in runs
        for row in trial.rows(load_with_env(run.path)[0], grid)
    ]
    show(rows, list(grid), trial.tail, given.output)
