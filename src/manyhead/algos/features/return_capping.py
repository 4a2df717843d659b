"""Maximising the CVaR of the whole episode's return by capping it."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from manyhead.algos.extensions import Extension
from manyhead.batch import Batch
from manyhead.buffers.hindsight import HindsightReplay
from manyhead.errors import SettingError
from manyhead.nets.moments import RunningMoments
from manyhead.ops.statistics import cvar
from manyhead.pieces.measures import PROGRESS
from manyhead.pieces.progress import AIM, BANDS, Progress

log = logging.getLogger(__name__)
TAIL_EPISODES = 10  # of each band, in the window of latest episodes
WINDOW = 0.05  # of the run
LEAST_SPREAD = 0.15  # of that of all returns so far: a policy with no risk must still try for more
MOVES_A_WINDOW = 16
# The fraction of the way to its target that the threshold goes. It is larger where a move rests on
# many new episodes in the tail, since the target is then less noisy.
LEAST_MOVE, MOST_MOVE, MOVE_PER_EPISODE = 0.2, 0.7, 1 / 400
SETTLING = 0.4  # the last part of the run, in which the bands close in on the threshold
NARROWEST = 0.01  # of their spread
DOUBT = 1.25  # on-policy: by how many standard errors a band must beat the middle ones
MEAN_WEIGHT = 0.02  # of the mean return beside the CVaR, which decides between equal policies
TRUSTED_TAIL = 1000  # episodes in the whole run's tail; with half as many, seeds differ widely


class ReturnCapping(Extension):
    """CVaR is the largest c - E[(c - R)₊] / α. For a fixed c, that is RL on min(R, c).

    The policy sees what is still needed to reach c, so a stored step stays true when c moves. The
    best c is the α-quantile of the returns. That rule alone sticks at a cautious policy, which
    never tries for more, so episodes also aim higher and lower. c follows the band whose episodes
    have the best CVaR.
    """

    def build(self, algorithm: Any) -> None:
        if algorithm.env.reward_clip:
            raise SettingError("measure=episode_cvar needs true rewards, so not env.reward_clip.")
        if algorithm.policy.actor.reader.needs_reward:
            raise SettingError(
                "measure=episode_cvar shows rewards itself: net.previous_reward=false."
            )
        if isinstance(getattr(algorithm, "replay", None), HindsightReplay):
            raise SettingError("measure=episode_cvar cannot be used with buffer=hindsight.")
        if getattr(algorithm, "gamma", 1) != 1:
            log.warning(
                "With algo.gamma=%g, the policy no longer maximises the CVaR of the episode's "
                "return, because late losses count for less. Leave algo.gamma out to use 1.",
                algorithm.gamma,
            )
        self.level = algorithm.pieces.measure.level
        self.least = round(len(BANDS) * TAIL_EPISODES / self.level)
        self.latest = np.empty((0, 2))  # each episode's return and band
        self.unused = 0  # episodes since the threshold last moved
        self.returns = RunningMoments(())
        # A policy from replay overshoots its aim, so its own quantile would only ever rise.
        self.is_on_policy = "advantage" in algorithm.joints

    def collected(self, algorithm: Any, batch: Batch) -> Batch:
        progress: Progress = algorithm.policy.progress
        now = batch.extras[PROGRESS]
        later = now + torch.stack([-batch.reward, torch.ones_like(batch.reward)], -1)
        ends = batch.done & batch.valid
        was_new = not progress.spread
        if ends.any():
            aim, band = batch.extras[AIM][ends].unbind(-1)
            # Where episodes are plentiful, the window holds a fixed part of the run's.
            expected = WINDOW * algorithm.task.steps / float(later[ends][:, 1].mean())
            window, narrowing = max(self.least, int(expected)), self._narrowing(algorithm)
            self._follow(progress, aim - later[ends][:, 0], band, window, narrowing)
        if was_new and progress.spread:
            # These steps aimed at 0 for want of a threshold. To learn from that would teach the
            # best mean wherever returns are negative, and a policy seldom leaves that path again.
            shift = torch.stack([progress.threshold, torch.zeros_like(progress.threshold)])
            now, later = now + shift, later + shift
        progress.normalizer.update(later.flatten(0, 1), batch.valid.flatten())
        self.metrics["threshold"] = progress.threshold.clone()
        capped = now[..., 0].relu() - later[..., 0].relu()  # min(G after, c) - min(G before, c)
        return replace(
            batch,
            obs=batch.obs | {PROGRESS: now},
            next_obs=batch.next_obs | {PROGRESS: later},
            reward=capped + MEAN_WEIGHT * self.level * batch.reward,
            terminated=batch.done,  # the return ends at a time limit too, and the policy sees time
            truncated=torch.zeros_like(batch.truncated),
        )

    def _narrowing(self, algorithm: Any) -> float:
        """On-policy, the bands close in, so that the policy ends fitted to one threshold."""
        left = min(1, max(0, 1 - algorithm.budget_used) / SETTLING)
        return max(NARROWEST, left**2) if self.is_on_policy else 1.0

    def _follow(
        self,
        progress: Progress,
        returns: torch.Tensor,
        bands: torch.Tensor,
        window: int,
        narrowing: float = 1.0,
    ) -> None:
        self.returns.update(returns, torch.ones_like(returns))
        ended = torch.stack([returns, bands], -1).numpy(force=True)
        is_new = not progress.spread  # a policy from `start_from` has a threshold already
        self.latest = np.concatenate([self.latest, ended])[-max(window, len(ended)) :]
        self.unused += len(ended)
        if (
            len(self.latest) * self.level < 1
            or not is_new
            and self.unused < window / MOVES_A_WINDOW
        ):
            return
        target = np.quantile(self._best_returns(), self.level)
        move = min(MOST_MOVE, max(LEAST_MOVE, MOVE_PER_EPISODE * self.unused * self.level))
        progress.threshold.add_((1 if is_new else move) * (float(target) - progress.threshold))
        progress.spread.fill_(narrowing * self._spread(self.latest[:, 0]))
        self.unused = 0

    def _best_returns(self) -> np.ndarray:
        """Those of the band that the threshold is to follow."""
        groups = [self.latest[self.latest[:, 1] == band, 0] for band in range(len(BANDS))]
        if min(map(len, groups)) * self.level < 1:  # too few to compare
            return self.latest[:, 0]
        # Less the standard error, or the riskiest band would often win by luck.
        best = max(groups, key=lambda group: cvar(group, self.level) - self._error(group))
        if not self.is_on_policy:
            return best
        middle = np.concatenate(groups[1:-1])
        lead = cvar(best, self.level) - cvar(middle, self.level)
        noise = self._error(middle) * np.sqrt(len(middle) / len(best))
        return middle if lead < DOUBT * noise else best

    def _spread(self, returns: np.ndarray) -> float:
        """Their standard deviation, but lucky episodes cannot take it far past the tail's depth."""
        depth = np.quantile(returns, self.level) - cvar(returns, self.level)
        least = LEAST_SPREAD * float(self.returns.variance.sqrt())
        return max(float(min(returns.std(), 2 * depth)), least)

    def _error(self, returns: np.ndarray) -> float:
        """The standard error of the CVaR."""
        shortfalls = (np.quantile(returns, self.level) - returns).clip(0) / self.level
        return float(shortfalls.std() / np.sqrt(len(returns)))

    def diagnose(self) -> Iterator[str]:
        episodes = int(self.returns.count)
        if self.level < 1 and (in_tail := round(episodes * self.level)) < TRUSTED_TAIL:
            yield (
                f"measure=episode_cvar learned from few episodes: the worst {in_tail:,} of "
                f"{episodes:,}. With under {TRUSTED_TAIL:,}, the policy may ignore a rare loss. "
                "Check it with `manyhead eval` on several thousand episodes. If its tail is poor, "
                "raise steps or measure.level."
            )

    def get_extra_state(self) -> dict[str, Any]:
        return {"latest": torch.tensor(self.latest), "unused": self.unused}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        self.latest, self.unused = state["latest"].numpy(force=True), state["unused"]
