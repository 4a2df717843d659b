"""Telling from a run's metrics that it went wrong, and what the likely cause is."""

import math
import statistics
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from manyhead.algos.algorithm import Algorithm
from manyhead.algos.features.limits import EXCESS
from manyhead.algos.off_policy.off_policy import OffPolicy
from manyhead.config.catalog import Config
from manyhead.config.metric import Metric
from manyhead.envs.spec import Spec
from manyhead.storage.metrics import Row

LARGE_LOSS = 0.15  # of the gain from the run's worst score to its best
FEWEST_ROWS = 8  # with training episodes, before their trend is judged
COLLAPSED_FRACTION = 0.02  # of the largest entropy that the discrete actions can have
COLLAPSED_STD = 0.02  # of continuous actions, whose range is -1 to 1
MOSTLY = 0.7  # of the actions lie at a bound
LEAST_EXPLAINED = 0.05


def diagnose(rows: Sequence[Row], algorithm: Algorithm, config: Config, best: Path) -> list[str]:
    """A few sentences for each sign of trouble. A healthy run has none."""
    features = [each for feature in algorithm.extensions.values() for each in feature.diagnose()]
    return [*_in_metrics(rows, algorithm, config, best), *algorithm.diagnose(), *features]


def _in_metrics(rows: Sequence[Row], algorithm: Algorithm, config: Config, best: Path) -> list[str]:
    """A solved task can also have no entropy, actions at their bounds, or nothing for the critic
    to explain. So these count only if the run did not improve, or lost what it had gained.
    """
    if isinstance(algorithm, OffPolicy) and algorithm.env_steps and not algorithm.updates_done:
        return [
            f"Nothing was learned: the run ended after {algorithm.env_steps:,} steps, before its "
            f"first update. Raise steps, or lower algo.warmup, which is {algorithm.warmup:,}."
        ]
    returns = _column(rows, "train/return_mean")
    findings = list(_regression(rows, Metric(config["eval"].get("metric", "score"), ""), best))
    if excesses := _column(rows, EXCESS):  # under a limit, a higher score may not be a better one
        findings = list(_over_limit(excesses, best))
        if findings:
            return findings
    if not algorithm.workload().acts:
        return findings
    if not returns:
        return [*findings, _no_episode(algorithm.env_steps // algorithm.all_copies)]
    if len(returns) >= FEWEST_ROWS and math.isclose(min(returns), max(returns), rel_tol=1e-9):
        return [*findings, _same_reward(returns[0], config)]
    is_neutral = algorithm.pieces.measure.for_scores.neutral and not excesses
    began_untrained = config.get("start_from") is None
    if findings or (began_untrained and _stalled(returns, is_neutral)):
        findings += _causes(rows, algorithm.spec, config)
    return findings


def _column(rows: Sequence[Row], name: str) -> list[float]:
    return [row[name] for row in rows if name in row]


def _late(values: list[float]) -> list[float]:
    """The last quarter."""
    return values[len(values) * 3 // 4 :]


def _regression(rows: Sequence[Row], metric: Metric, best: Path) -> Iterator[str]:
    scored = [row for row in rows if metric.column in row]
    if not scored:
        return
    peak, last, scores = max(scored, key=metric.score), scored[-1], list(map(metric.score, scored))
    if metric.text == "score":
        scores += _column(rows, "train/return_mean")[:1]
    loss, gain = metric.score(peak) - metric.score(last), metric.score(peak) - min(scores)
    noise = math.hypot(*(row.get("eval/score_error", 0) for row in (peak, last)))
    if metric.text != "score":  # its standard error is not known, so the loss must be larger
        noise = LARGE_LOSS * gain
    # A run that never learned has a best score too, but it is hardly different from the others.
    if loss > max(LARGE_LOSS * gain, 2 * noise, 0.05 * abs(peak[metric.column])):
        yield (
            f"The last policy is much worse than the best: it scored {last[metric.column]:.4g}, "
            f"against {peak[metric.column]:.4g} at step {peak['env_steps']:,}. The best policy is "
            f"in {best}. A lower algo.learning_rate often keeps learning steady."
        )


def _over_limit(excesses: list[float], best: Path) -> Iterator[str]:
    if min(excesses) > 0:
        yield (
            f"No evaluated policy was within its limits. The nearest, {min(excesses):.0%} over, "
            f"is in {best}. Raise steps or constraint.integral_gain, or check that the limit can "
            "be met."
        )
    elif excesses[-1] > 0:
        yield f"The last policy is {excesses[-1]:.1%} over a limit. Use {best}, which is not."


def _stalled(returns: list[float], neutral: bool) -> bool:
    """Whether the late training returns are within their own noise of the first."""
    if len(returns) < FEWEST_ROWS:
        return False
    late = _late(returns)
    noise = math.sqrt(statistics.fmean((b - a) ** 2 for a, b in pairwise(late)) / 2)
    gain = statistics.fmean(late) - returns[0]
    return (gain if neutral else abs(gain)) <= 2 * noise  # caution may rightly lower the mean


def _no_episode(steps: int) -> str:
    return (
        f"No episode ended in training, in {steps:,} steps of each copy. If the environment has "
        "no time limit, add one: env.kwargs.max_episode_steps=N for a registered id, or "
        "gymnasium.wrappers.TimeLimit in env.wrappers. Otherwise raise steps or lower env.count."
    )


def _same_reward(total: float, config: Config) -> str:
    return (
        f"The reward never varied: every training episode returned {total:.6g}, so there was "
        "nothing to learn from. Check the reward that step() returns. If it is sparse, raise "
        f"steps, or explore more with {_noise_keys(config)}."
    )


def _noise_keys(config: Config) -> str:
    """The keys of this run that widen exploration."""
    keys = ["algo.target_entropy" if "target_entropy" in config["algo"] else "algo.entropy_coeff"]
    keys += [f"exploration.{key}" for key in ("std", "log_std_init", "decay_steps")]
    present = [key for key in keys if key.split(".")[1] in config[key.split(".")[0]]]
    return f"a higher {' or '.join(present)}" if present else "another choice of exploration="


def _causes(rows: Sequence[Row], spec: Spec, config: Config) -> Iterator[str]:
    entropy, at_bounds, explained = (
        _late(_column(rows, name))
        for name in ("learn/entropy", "train/actions_at_bounds", "learn/explained_variance")
    )
    least_entropy = COLLAPSED_FRACTION * sum(map(math.log, spec.choices))
    least_entropy += spec.continuous_size * math.log(COLLAPSED_STD * math.sqrt(math.tau * math.e))
    if entropy and statistics.median(entropy) < least_entropy:
        yield (
            f"The policy's entropy collapsed to {statistics.median(entropy):.3g}, so it stopped "
            f"exploring. Try {_noise_keys(config)}, or a lower algo.learning_rate."
        )
    if at_bounds and statistics.fmean(at_bounds) > MOSTLY:
        penalty = ", a higher algo.bounds_coeff" if "bounds_coeff" in config["algo"] else ""
        noise = ", a lower exploration.std" if "std" in config["exploration"] else ""
        yield (
            f"{statistics.fmean(at_bounds):.0%} of the actions sat at their bounds, where the "
            f"policy gets little signal. Try a lower algo.learning_rate{penalty}{noise}, or "
            "check the bounds of the action space."
        )
    if explained and statistics.median(explained) < LEAST_EXPLAINED:
        memory = "" if config["net"]["name"] in ("gru", "lstm") else "; net=lstm adds memory"
        yield (
            "The critic explained almost nothing of the returns: its explained variance was "
            f"{statistics.median(explained):.2g}. The observation may lack what decides the "
            f"reward{memory}. Otherwise try a lower algo.gamma, or another "
            "algo.learning_rate or algo.value_coeff."
        )
