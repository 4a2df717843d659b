"""A grid of evaluations as text, and as a CSV or HTML file."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

from manyhead.errors import SettingError
from manyhead.files import replacing
from manyhead.report.charts import as_url, plain_text
from manyhead.report.grid import RUN, Row, as_table, columns_of, write_csv
from manyhead.report.tables import Section, as_text

DRAWN = ("return_mean", "cvar", "info/is_success", "info_sum/cost")


def require_output(path: Path | None) -> None:
    if path and path.suffix not in (".csv", ".html"):
        raise SettingError(f"{path}: the name must end in .csv or .html.")


def show(rows: Sequence[Row], keys: Sequence[str], tail: float, path: Path | None) -> None:
    note = f"cvar is the mean of the worst {tail:g} of the episodes. The interval is of 95%."
    print(as_text(Section("Evaluations", [as_table(rows)], [note])))
    if path is None:
        return
    if path.suffix == ".csv":
        write_csv(rows, path)
    else:
        pages = Environment(loader=PackageLoader("manyhead.report", "."), autoescape=True)
        picture = as_url(_chart(rows, keys)) if keys else None
        page = pages.get_template("grid.html").render(
            rows=as_table(rows), picture=picture, note=note
        )
        with replacing(path) as file:
            file.write(page.encode())
    print(f"\nWrote {path}")


def _chart(rows: Sequence[Row], keys: Sequence[str]) -> Figure:
    """Each metric against each key: the mean over the other keys and seeds, in a band of all."""
    keys = [key for key in keys if len({str(row[key]) for row in rows}) > 1] or keys[:1]
    metrics = [name for name in DRAWN if name in columns_of(rows)]
    figure = Figure(figsize=(4 * len(metrics), 3.2 * len(keys)), layout="constrained")
    panels, labels = figure.subplots(len(keys), len(metrics), squeeze=False), {}
    for key, line in zip(keys, panels, strict=True):
        is_number = all(isinstance(row[key], int | float) for row in rows)
        for metric, axes in zip(metrics, line, strict=True):
            curves: dict[str, dict[str | float, list[float]]] = {}
            for row in (row for row in rows if metric in row):
                at = row[key] if is_number else plain_text(str(row[key]))
                curves.setdefault(row.get(RUN, ""), {}).setdefault(at, []).append(row[metric])
            for label, curve in curves.items():
                places, values = zip(
                    *sorted(curve.items()) if is_number else curve.items(), strict=True
                )
                (labels[label],) = axes.plot(places, list(map(fmean, values)), marker="o")
                axes.fill_between(places, *([f(v) for v in values] for f in (min, max)), alpha=0.15)
            axes.set(xlabel=plain_text(key), ylabel=metric)
            axes.grid(alpha=0.3)
    if any(labels):
        names = [plain_text(label[:150]) for label in labels]
        figure.legend(labels.values(), names, loc="outside lower left", frameon=False)
    return figure
