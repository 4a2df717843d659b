"""The numbers of a comparison, as tables of text."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from manyhead.ops.statistics import bootstrap, chance_of_beating, cvar, iqm
from manyhead.report.groups import RunGroups, tail_of
from manyhead.report.returns import FEWEST_IN_TAIL, costliest

FEWEST_SEEDS = 5
MOST_PAIRS = 45  # above ten groups, each is set only against the best
Table = list[list[str]]  # the first row is the heading
Scores = dict[str, list[np.ndarray]]  # by group: for each task, each seed's score


@dataclass(frozen=True)
class Section:
    title: str
    tables: list[Table]
    notes: list[str]
    task: RunGroups | None = None


def sections(tasks: dict[str, RunGroups]) -> list[Section]:
    report = [_of_task(name, task) for name, task in tasks.items()]
    shared = sorted(set.intersection(*map(set, tasks.values())))
    if len(tasks) < 2 or len(shared) < 2:
        return report
    scores: Scores = {label: [] for label in shared}
    for task in tasks.values():
        raw = {label: _scores(task, label) for label in shared}
        low, high = np.quantile(np.concatenate(list(raw.values())), (0, 1))
        for label in shared:
            scores[label].append((raw[label] - low) / (high - low or 1))
    ranking = [
        ["Group", "IQM", "95% interval"],
        *([label, *_iqm(scores[label])] for label in shared),
    ]
    note = "On each task the worst run scores 0 and the best 1. Seeds are resampled within tasks."
    return [Section("All tasks", [ranking, _pairs(scores)], [note, *_cautions(scores)]), *report]


def _scores(task: RunGroups, label: str) -> np.ndarray:
    return np.array([run.score for run in task[label]])


def _of_task(name: str, task: RunGroups) -> Section:
    scores = {label: [_scores(task, label)] for label in task}
    ranking = [["Group", "Seeds", "IQM", "95% interval", "Worst tenth", "Steps", "Seconds"]]
    for label in _ranked(scores):
        runs = task[label]
        tail = cvar(np.concatenate([run.returns for run in runs]), 0.1)
        steps, seconds, _ = np.median([run.curve[-1] for run in runs], 0)
        ranking.append(
            [
                label,
                str(len(runs)),
                *_iqm(scores[label]),
                f"{tail:.4g}",
                f"{steps:,.0f}",
                f"{seconds:.1f}",
            ]
        )
    metric = next(iter(task.values()))[0].metric
    notes = [f"Runs are ranked by {metric}. The worst tenth is of returns."] * (
        metric != "return_mean"
    )
    tables = [ranking, _pairs(scores)] if len(task) > 1 else [ranking]
    if risks := _risks(task):
        notes += _thin_tails(task)
    return Section(name, [*tables, *risks], notes + _cautions(scores), task)


def _risks(task: RunGroups) -> list[Table]:
    """Only if a run was trained for a tail or under a limit. The interval is over all episodes."""
    firsts, level = [runs[0] for runs in task.values()], tail_of(task)
    keys = list(dict.fromkeys(key for run in firsts for key in run.limits))
    if not keys and all(
        (r.config.get("measure") or {}).get("name", "mean") == "mean" for r in firsts
    ):
        return []
    table = [
        ["Group", "Mean", f"CVaR at {level:g}", "95% interval", *(f"{k} (limit)" for k in keys)]
    ]
    for label, runs in task.items():
        returns = np.concatenate([run.returns for run in runs])
        tail = bootstrap(lambda strata: cvar(strata[0], level), [returns])
        costs = [
            f"{np.mean([run.cost(key) for run in runs]):.4g} ({runs[0].limits.get(key, 'none')})"
            + (costliest(runs[0].cost_level) if key in runs[0].limits else "")
            for key in keys
        ]
        table.append([label, f"{returns.mean():.4g}", *_cells(tail, [returns], ".4g"), *costs])
    return [table]


def _thin_tails(task: RunGroups) -> list[str]:
    level = tail_of(task)
    episodes = {label: sum(len(run.returns) for run in runs) for label, runs in task.items()}
    thin = [label for label, count in episodes.items() if count * level < FEWEST_IN_TAIL]
    caution = (
        f"The CVaR of {'; '.join(thin)} rests on under {FEWEST_IN_TAIL} episodes, which is too few "
        "to trust. Use `manyhead eval RUN --episodes N`, or train with a larger eval.episodes."
    )
    return [caution] if thin else []


def _pooled_iqm(strata: list[np.ndarray]) -> np.ndarray:
    return iqm(np.concatenate(strata, -1))


def _ranked(scores: Scores) -> list[str]:
    return sorted(scores, key=lambda label: -float(_pooled_iqm(scores[label])))


def _iqm(strata: list[np.ndarray]) -> list[str]:
    return _cells(bootstrap(_pooled_iqm, strata), strata, ".4g")


def _cells(estimate: tuple[float, float, float], strata: list[np.ndarray], style: str) -> list[str]:
    value, low, high = (format(number, style) for number in estimate)
    return [value, f"{low} to {high}" if min(map(len, strata)) > 1 else "none"]


def _mean_chance(strata: list[np.ndarray]) -> np.ndarray:
    """The first half of `strata` are one group's tasks, and the second half the other's."""
    half = len(strata) // 2
    return np.mean(list(map(chance_of_beating, strata[:half], strata[half:])), 0)


def _pairs(scores: Scores) -> Table:
    ranked = _ranked(scores)
    pairs = list(combinations(ranked, 2))
    table = [["Group", "Against", "Probability of improvement", "95% interval"]]
    for one, other in pairs if len(pairs) <= MOST_PAIRS else pairs[: len(ranked) - 1]:
        strata = scores[one] + scores[other]
        table.append([one, other, *_cells(bootstrap(_mean_chance, strata), strata, ".2f")])
    return table


def _cautions(scores: Scores) -> list[str]:
    few = [label for label, strata in scores.items() if min(map(len, strata)) < FEWEST_SEEDS]
    who = "every group has" if len(few) == len(scores) else f"{'; '.join(few)}:"
    caution = f"Too few seeds: {who} under {FEWEST_SEEDS}, so intervals are too narrow to trust."
    return [caution] if few else []


def as_text(section: Section) -> str:
    blocks = [section.title]
    for table in section.tables:
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        blocks.append("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in table))
    return "\n\n".join([*blocks, *section.notes])
