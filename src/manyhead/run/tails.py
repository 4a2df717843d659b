"""How many atoms and evaluation episodes a risk measure needs to see its tail."""

import math

import numpy as np
import torch

from manyhead.algos.algorithm import Algorithm
from manyhead.algos.on_policy.estimator import Estimator
from manyhead.ops.quantiles import Returns
from manyhead.pieces.critics import Critic
from manyhead.pieces.ensemble import TruncatedEnsemble
from manyhead.pieces.measures import Measure

TAIL_EPISODES = 20  # with eval.episodes=auto, this many lie in the measure's tail
MOST_EPISODES = 10_000
RESAMPLES = 200


def _count_for(wanted: int, tail: float) -> int:
    """How many equally likely values put `wanted` of them in the tail."""
    return math.ceil(wanted / tail * (1 - 1e-9))


def episodes_for(tail: float) -> int:
    return min(_count_for(TAIL_EPISODES, tail), MOST_EPISODES)


def unresolved_tail(algorithm: Algorithm) -> str | None:
    """What to change, if the measure rests on a tail that is thinner than one atom."""
    measure, modules = algorithm.pieces.measure, list(algorithm.modules())
    tail = min(map(measure.tail, measure.train_range or [measure.parameter]))
    resampled = any(isinstance(module, Estimator | TruncatedEnsemble) for module in modules)
    for critic in modules:
        if isinstance(critic, Critic) and (resolution := critic.resolution(resampled)):
            (key, count), needed = resolution, _count_for(1, tail)
            if count < needed:
                return (
                    f"The measure rests on {100 * tail:.3g}% of the returns, but each of the "
                    f"critic's {count} atoms stands for {100 / count:.3g}%, so it cannot see them. "
                    f"Set critic.{key}={needed} or more, or choose a less extreme level."
                )
    return None


def score_of(measure: Measure, returns: list[float]) -> tuple[float, float]:
    """The measure of episode returns, and its standard error by the bootstrap."""
    resamples = np.random.default_rng(0).choice(returns, (RESAMPLES, len(returns)))
    scores = measure.value(Returns(torch.from_numpy(np.vstack([returns, resamples]))), {})
    return float(scores[0]), float(scores[1:].std())
