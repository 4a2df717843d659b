"""A comparison as one HTML file that needs no other."""

from pathlib import Path

from jinja2 import Environment, PackageLoader

from manyhead.files import replacing
from manyhead.report.charts import chart, front
from manyhead.report.groups import RunGroups
from manyhead.report.tables import Section, Table


def differences(task: RunGroups) -> Table:
    settings = [runs[0].settings for runs in task.values()]
    keys = sorted({key for each in settings for key in each})
    rows = [[key, *(each.get(key, "") for each in settings)] for key in keys]
    return [["Setting", *task], *(row for row in rows if len(set(row[1:])) > 1)]


def listing(task: RunGroups) -> Table:
    rows = [
        [label, str(run.config["seed"]), f"{run.returns.mean():.4g}", str(run.path)]
        for label, runs in task.items()
        for run in runs
    ]
    return [["Group", "Seed", "Mean return", "Folder"], *rows]


def write_page(report: list[Section], path: Path) -> None:
    template = Environment(
        loader=PackageLoader("manyhead.report", "."), autoescape=True
    ).get_template("page.html")
    helpers = {"chart": chart, "front": front, "differences": differences, "listing": listing}
    page = template.render(report=report, **helpers)
    with replacing(path) as file:
        file.write(page.encode())
