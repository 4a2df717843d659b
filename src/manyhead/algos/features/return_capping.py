"""Maximising the CVaR of the whole episode's return by capping it."""

import logging
from collections.abc import Collection, Iterator
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from manyhead.algos.extensions import Extension
from manyhead.algos.features.threshold import TAIL_EPISODES, Latest, Trend
from manyhead.batch import Batch, Tensors
from manyhead.buffers.hindsight import HindsightReplay
from manyhead.errors import SettingError
from manyhead.nets.moments import RunningMoments
from manyhead.pieces.measures import PROGRESS
from manyhead.pieces.progress import AIM, Progress

log = logging.getLogger(__name__)
# The window of latest episodes holds between these fractions of the run's, and at least this many
# in its tail. A longer one would keep the threshold far behind a policy that improves.
SHORTEST_WINDOW, LONGEST_WINDOW, FEWEST_IN_TAIL = 0.05, 0.1, 3
SHRINKING = 4  # the most episodes that it loses for each new one, so a long one cannot empty it
LEAST_SPREAD = 0.15  # of that of all returns so far: a policy with no risk must still try for more
MOVES_A_WINDOW = 16
# The fraction of the way to its target that the threshold goes. It is larger where a move rests on
# many new episodes in the tail, since the target is then less noisy.
LEAST_MOVE, MOST_MOVE, MOVE_PER_EPISODE = 0.2, 0.7, 1 / 400
# On-policy, where losses are rare and deep, the noise falls to a fraction of its first size between
# two parts of the run. Other tasks need their noise to improve.
LAST_NOISE, NOISE_FADING = 0.4, (0.2, 0.7)
MOST_DEFERRED = 0.25  # on-policy, the share of the reward that is deferred: see `_rest`
REPLAYED_AIMS = 0.5  # in spreads: the standard deviation of the aims that replayed steps are given
MEAN_WEIGHT = 0.02  # of the mean return beside the CVaR, which decides between equal policies
TRUSTED_TAIL = 1000  # episodes in the whole run's tail; with half as many, seeds differ widely


class ReturnCapping(Extension):
    """CVaR is the largest c - E[(c - R)₊] / α. For a fixed c, that is RL on min(R, c).

    The policy sees what is still needed to reach c, so a stored step stays true when c moves. The
    best c is the α-quantile of the returns. That rule alone sticks at a cautious policy, which
    never tries for more, so episodes also aim higher and lower, and c moves towards the aims whose
    episodes have the best CVaR.
    """

    def hooks(self, offered: Collection[str]) -> set[str]:
        return {"collected", *({"replayed"} & set(offered))}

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
        self.latest = np.empty((0, 2))  # each episode's return and band
        self.unused = 0  # episodes since the threshold last moved
        self.mildness, self.shortage = 1.0, 0.0  # at that move: see `Latest`
        self.trend = Trend()
        self.returns = RunningMoments(())
        self.replays = "replayed" in algorithm.joints
        self.relabels = self.replays and _can_relabel(algorithm)
        self.defers = not self.replays and _can_defer(algorithm)
        self.stored_scale = getattr(algorithm, "stored_scale", 1.0)
        # Buffers, so that a compiled update can read them. The first two copy the policy's.
        self.threshold, self.spread, self.rounding = (
            nn.Buffer(torch.zeros(()), persistent=False) for _ in range(3)
        )

    def collected(self, algorithm: Any, batch: Batch) -> Batch:
        progress: Progress = algorithm.policy.progress
        now, (aim, band) = batch.extras[PROGRESS], batch.extras[AIM].unbind(-1)
        later = now + torch.stack([-batch.reward, torch.ones_like(batch.reward)], -1)
        ends = batch.done & batch.valid
        was_new = not progress.spread
        if ends.any():
            window = self._window(algorithm.task.steps / float(later[ends][:, 1].mean()))
            returns = (aim - later[..., 0])[ends]
            self._follow(progress, returns, band[ends], window, algorithm.budget_used)
        if was_new and progress.spread:
            # These steps aimed at 0 for want of a threshold. To learn from that would teach the
            # best mean wherever returns are negative, and a policy seldom leaves that path again.
            now, later = (_raised(each, progress.threshold) for each in (now, later))
            aim = aim + progress.threshold
        progress.normalizer.update(later.flatten(0, 1), batch.valid.flatten())
        self.metrics["threshold"] = progress.threshold.clone()
        if not self.replays:
            self._fade_noise(algorithm)
        if self.relabels:  # stored as if they had aimed at 0, and capped when they are replayed
            self.threshold.copy_(progress.threshold)
            self.spread.copy_(progress.spread)
            now, later, reward = _raised(now, -aim), _raised(later, -aim), batch.reward
        else:
            capped = self._shortfall(now) - self._shortfall(later)  # the rise of min(G, c)
            if self.defers:  # a critic's errors make one form too bold early, and the other late
                deferred = self.level * batch.reward + self._rest(later, batch.done)
                capped = capped.lerp(deferred, MOST_DEFERRED * self.shortage)
            reward = capped + MEAN_WEIGHT * self.level * batch.reward
        return replace(
            batch,
            obs=batch.obs | {PROGRESS: now},
            next_obs=batch.next_obs | {PROGRESS: later},
            reward=reward,
            terminated=batch.done,  # the return ends at a time limit too, and the policy sees time
            truncated=torch.zeros_like(batch.truncated),
        )

    def replayed(
        self, obs: Tensors, later: Tensors, data: Tensors
    ) -> tuple[Tensors, Tensors, Tensors]:
        """Give each step a new aim near today's threshold, so that no old episode is wasted."""
        if not self.relabels:
            return obs, later, data
        paid = (obs[PROGRESS] - later[PROGRESS])[:, 0]
        aim = self.threshold + REPLAYED_AIMS * self.spread * torch.randn_like(paid)
        now, then = _raised(obs[PROGRESS], aim), _raised(later[PROGRESS], aim)
        ours = (1 + MEAN_WEIGHT) * self.level * paid + self._rest(then, data["discount"] == 0)
        reward = data["reward"] + self.stored_scale * (ours - paid)  # which keeps any bonus
        return obs | {PROGRESS: now}, later | {PROGRESS: then}, data | {"reward": reward}

    def _rest(self, later: Tensor, is_last: Tensor) -> Tensor:
        """The last payment of deferred rewards, which add up to αc - (c - R)₊ over an episode.

        Each step pays α times its reward, which is what one more unit of return is worth on
        average, and the last step pays the rest. So the values stay small, and the critic's errors
        do not hide the rare losses.
        """
        return (self.level * later[..., 0] - self._shortfall(later)) * is_last

    def _shortfall(self, progress: Tensor) -> Tensor:
        """(c - G)₊ with its corner rounded, so that episodes near the tail teach something too."""
        needed, rounding = progress[..., 0], self.rounding.clamp(min=1e-12)
        return needed.relu() + rounding * (-needed.abs() / rounding).exp().log1p()

    def _fade_noise(self, algorithm: Any) -> None:
        """Noise causes rare losses of its own, and a policy fitted to those is poor without it."""
        faded = np.interp(algorithm.budget_used, NOISE_FADING, (0, 1 - self.mildness))
        # A constraint comes later, and sets its own ceiling in place of this one.
        algorithm.policy.exploration.most_noise = LAST_NOISE**faded if faded else np.inf

    def _window(self, episodes: float) -> int:
        """How many of the latest episodes to judge by, in a run that has about `episodes`."""
        wanted = TAIL_EPISODES / self.level
        allowed = min(max(wanted, SHORTEST_WINDOW * episodes), LONGEST_WINDOW * episodes)
        return round(max(allowed, FEWEST_IN_TAIL / self.level))

    def _follow(
        self, progress: Progress, returns: Tensor, bands: Tensor, window: int, budget_used: float
    ) -> None:
        self.returns.update(returns, torch.ones_like(returns))
        ended = torch.stack([returns, bands], -1).numpy(force=True)
        is_new = not progress.spread  # a policy from `start_from` has a threshold already
        kept = max(window, len(ended), len(self.latest) - SHRINKING * len(ended))
        self.latest = np.concatenate([self.latest, ended])[-kept:]
        self.unused += len(ended)
        if (
            len(self.latest) * self.level < 1
            or not is_new
            and self.unused < window / MOVES_A_WINDOW
        ):
            return
        least_spread = LEAST_SPREAD * float(self.returns.variance.sqrt())
        latest = Latest(self.latest, self.level, least_spread)
        move = min(MOST_MOVE, max(LEAST_MOVE, MOVE_PER_EPISODE * self.unused * self.level))
        narrowing = latest.narrowing(budget_used, self.replays)
        if self.replays:
            target = latest.uphill(float(progress.threshold), float(progress.spread))
            move *= narrowing
        else:
            target = latest.ahead(self.trend, budget_used)
        progress.threshold.add_((1 if is_new else move) * (target - progress.threshold))
        progress.spread.fill_(narrowing * latest.spread)
        self.rounding.fill_(latest.rounding)
        self.unused, self.mildness, self.shortage = 0, latest.mildness, latest.shortage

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
        own = {"unused": self.unused, "rounding": float(self.rounding), "relabels": self.relabels}
        own |= {"mildness": self.mildness, "shortage": self.shortage, "level": self.level}
        return own | {"trend": asdict(self.trend), "latest": torch.tensor(self.latest)}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        self.latest, self.unused = state["latest"].numpy(force=True), state["unused"]
        if state.get("relabels") and not self.relabels:
            raise SettingError(
                "This run's replay holds steps for measure=episode_cvar that need algo.gamma=1 "
                "and a critic with room for negative values. It cannot resume with another "
                "discount or range. Begin a new run with start_from instead."
            )
        # A replay from a checkpoint without these keys holds steps that are already capped.
        self.rounding.fill_(state.get("rounding", 0.0))
        self.relabels, self.mildness = state.get("relabels", False), state.get("mildness", 1.0)
        self.shortage = state.get("shortage", 0.0)
        # The CVaR at a higher level would look like a rise.
        self.trend = Trend(**state["trend"]) if state.get("level") == self.level else Trend()


def _can_defer(algorithm: Any) -> bool:
    """Whether an episode's last step can pay its shortfall."""
    critic = getattr(algorithm.pieces.critic, "keywords", {})
    # A shortfall makes values negative, and a categorical critic must have room for that.
    has_room = critic.get("low", 0) <= -critic.get("high", 0)
    # A discounted sum is not the difference of two returns so far.
    return has_room and getattr(algorithm, "gamma", 1) == 1


def _can_relabel(algorithm: Any) -> bool:
    """Whether replayed steps can be given new aims. If not, they are capped as they are stored."""
    # A stored memory belongs to its episode's aim.
    return _can_defer(algorithm) and not algorithm.window.is_recurrent


def _raised(progress: Tensor, by: Tensor) -> Tensor:
    """`PROGRESS` [..., 2] as it would be with an aim that is higher by `by`."""
    return progress + torch.stack([by, torch.zeros_like(by)], -1)
