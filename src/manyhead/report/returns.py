"""The summary of one evaluation."""

import math
from typing import Any

import numpy as np

from manyhead.algos.features.limits import Limits
from manyhead.algos.lightning.metrics import EpisodeMeans
from manyhead.collect.evaluation import Evaluation
from manyhead.ops.statistics import bootstrap, cvar, iqm

QUANTILES = (0, 0.05, 0.25, 0.5, 0.75, 0.95, 1)
FEWEST_IN_TAIL = 10


def summarize(evaluation: Evaluation, tail: float, limits: Limits | None = None) -> dict[str, Any]:
    returns = np.array(evaluation.returns)
    mean, *interval = bootstrap(lambda strata: strata[0].mean(-1), [returns])
    means = EpisodeMeans(evaluation.episodes).row("eval")
    return {
        "return_mean": mean,
        "interval": interval,
        "iqm": float(iqm(returns)),
        "quantiles": {
            f"{fraction:.0%}": float(np.quantile(returns, fraction)) for fraction in QUANTILES
        },
        "tail": tail,
        "cvar": float(cvar(returns, tail)),
        "cvar_interval": list(bootstrap(lambda strata: cvar(strata[0], tail), [returns])[1:]),
        "costs": {
            key: {"value": float(cost), "limit": limit, "level": limits.level}
            for (key, limit), cost in zip(
                limits.by_key.items(), limits.costs(limits.sums(evaluation.episodes)), strict=True
            )
        }
        if limits
        else {},
        "episodes_in_tail": math.ceil(tail * len(returns) - 1e-9),
        "cut_episodes": evaluation.cut,
        "means": {k.removeprefix("eval/"): v for k, v in means.items() if k != "eval/return_mean"},
        "returns": evaluation.returns,
    }


def costliest(level: float) -> str:
    """Words to follow a cost that is not the mean of all episodes."""
    return f" in the costliest {100 * level:g}% of episodes" if level < 1 else ""


def describe(summary: dict[str, Any]) -> str:
    returns, (low, high), in_tail = (
        summary["returns"],
        summary["interval"],
        summary["episodes_in_tail"],
    )
    spread = f"95% interval {low:.5g} to {high:.5g}" if len(returns) > 1 else "no interval"
    caution = "; too few to trust, so raise --episodes" if in_tail < FEWEST_IN_TAIL else ""
    lines = [
        f"Mean return   {summary['return_mean']:.5g} ({spread}) over {len(returns)} episodes",
        f"IQM           {summary['iqm']:.5g}",
        f"CVaR at {summary['tail']:<6g}{summary['cvar']:.5g} "
        f"({in_tail} episodes in the tail{caution})",
        "              95% interval {:.5g} to {:.5g}".format(*summary["cvar_interval"]),
        "Quantiles     " + "  ".join(f"{k}: {v:.4g}" for k, v in summary["quantiles"].items()),
        *(f"{name:13} {value:.5g}" for name, value in summary["means"].items()),
    ]
    for key, cost in summary["costs"].items():
        side = "over" if cost["value"] > cost["limit"] else "within"
        value = f"{cost['value']:.5g}{costliest(cost['level'])}"
        lines.append(f"Cost '{key}' is {value}, {side} its limit of {cost['limit']:g}.")
    if summary["cut_episodes"]:
        lines.append(f"eval.max_steps cut {summary['cut_episodes']} episodes short.")
    is_flat = max(returns) - min(returns) <= 1e-9 * max(map(abs, returns))  # apart from rounding
    counts, edges = np.histogram(returns, 1 if is_flat else min(10, len(set(returns))))
    for count, start, end in zip(counts, edges, edges[1:], strict=False):
        lines.append(
            f"{start:10.4g} to {end:<10.4g} {'#' * math.ceil(40 * count / counts.max())} {count}"
        )
    return "\n".join(lines)
