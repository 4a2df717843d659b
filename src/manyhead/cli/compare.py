"""`manyhead compare`."""

from argparse import ArgumentParser
from pathlib import Path


def main(arguments: list[str]) -> None:
    parser = ArgumentParser("manyhead compare", description="Compare runs over their seeds.")
    parser.add_argument(
        "folders", type=Path, nargs="+", metavar="DIR", help="runs, or folders of runs"
    )
    parser.add_argument("--output", type=Path, help="the FILE.html to write")
    parser.add_argument(
        "--metric",
        default="return_mean",
        help="what ranks the runs, such as info/is_success; --metric=-NAME where lower is better",
    )
    given = parser.parse_args(arguments)

    from manyhead.report.groups import group_runs, read_runs
    from manyhead.report.page import write_page
    from manyhead.report.tables import as_text, sections

    report = sections(group_runs(read_runs(given.folders, given.metric)))
    print(*map(as_text, report), sep="\n\n")
    if given.output:
        write_page(report, given.output)
        print(f"\nWrote {given.output}")
