"""The pictures of a comparison."""

import base64
import io
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from manyhead.ops.statistics import iqm
from manyhead.report.groups import Finished, RunGroups

DASHES = ("-", "--", ":", "-.")  # for when the ten colours run out


def chart(task: RunGroups) -> str:
    """Curves by steps and by seconds, and the distribution of final returns, as a data URL."""
    figure = Figure(figsize=(12, 3.6 + 0.22 * len(task)), layout="constrained")
    by_steps, by_seconds, spread = figure.subplots(1, 3)
    lines, metric = [], next(iter(task.values()))[0].metric
    for index, runs in enumerate(task.values()):
        style = {"color": f"C{index % 10}", "linestyle": DASHES[index // 10 % len(DASHES)]}
        _curves(by_steps, runs, 0, style)
        _curves(by_seconds, runs, 1, style)
        lines.append(spread.ecdf(np.concatenate([run.returns for run in runs]), **style))
    by_steps.set(
        xlabel="environment steps",
        ylabel="evaluation return" if metric == "return_mean" else metric.replace("$", r"\$"),
    )
    by_steps.ticklabel_format(axis="x", scilimits=(-3, 4))
    by_seconds.set(xlabel="seconds")
    spread.set(xlabel="return of a final episode", ylabel="fraction of episodes at or below")
    for axes in figure.axes:
        axes.grid(alpha=0.3)
    legend = figure.legend(
        lines, [label[:150] for label in task], loc="outside lower left", frameon=False
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    picture = io.BytesIO()
    figure.savefig(picture, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(picture.getvalue()).decode()}"


def _curves(axes: Any, runs: list[Finished], column: int, style: dict[str, str]) -> None:
    """The IQM over seeds, in a band from the worst seed to the best."""
    points = np.unique(np.concatenate([run.curve[:, column] for run in runs]))
    seeds = np.array([np.interp(points, run.curve[:, column], run.curve[:, 2]) for run in runs])
    axes.plot(points, iqm(seeds.T), marker="o" if len(points) == 1 else None, **style)
    axes.fill_between(
        points, seeds.min(0), seeds.max(0), color=style["color"], alpha=0.15, linewidth=0
    )
