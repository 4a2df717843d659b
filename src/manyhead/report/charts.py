"""The pictures of a comparison."""

import base64
import io
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from manyhead.ops.statistics import cvar, iqm
from manyhead.report.groups import Finished, RunGroups, tail_of
from manyhead.report.returns import costliest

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
        ylabel="evaluation return" if metric == "return_mean" else plain_text(metric),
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
    return as_url(figure)


def front(task: RunGroups) -> str | None:
    """Of a sweep over limits, return against cost. Of one over measures, mean against tail."""
    firsts = [runs[0] for runs in task.values()]
    key = next((key for run in firsts for key in run.limits), None)
    if len(task) < 2 or not (key or len({str(run.config.get("measure")) for run in firsts}) > 1):
        return None
    figure, level = Figure(figsize=(7, 4 + 0.22 * len(task)), layout="constrained"), tail_of(task)
    axes = figure.subplots()
    for index, (label, runs) in enumerate(task.items()):
        across = [run.cost(key) if key else float(cvar(run.returns, level)) for run in runs]
        means, color = [run.returns.mean() for run in runs], f"C{index % 10}"
        label = label[:150] + (costliest(runs[0].cost_level) if key in runs[0].limits else "")
        axes.scatter(across, means, 12, color, alpha=0.4)
        # As in the table, a group's tail is that of all its episodes.
        pooled = np.mean(across) if key else cvar(np.concatenate([r.returns for r in runs]), level)
        axes.scatter(pooled, np.mean(means), 60, color, label=plain_text(label))
        if key in runs[0].limits:
            axes.axvline(runs[0].limits[key], color=color, linestyle=":")
    name = f"{plain_text(key)}; dotted lines are the limits" if key else f"CVaR at {level:g}"
    axes.set(xlabel=name, ylabel="mean return")
    axes.grid(alpha=0.3)
    figure.legend(loc="outside lower left", frameon=False)
    return as_url(figure)


def plain_text(text: str) -> str:
    """Matplotlib reads what lies between dollar signs as a formula."""
    return text.replace("$", r"\$")


def as_url(figure: Figure) -> str:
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
