"""The loop that replay-based algorithms share: store, draw, update, and move the targets."""

from abc import abstractmethod
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Literal, TypeVar

import torch
from torch import Tensor, nn

from manyhead.algos.algorithm import Algorithm, algorithm
from manyhead.algos.off_policy.replayed import Replayed, ReplayedSequences
from manyhead.algos.task import Workload
from manyhead.batch import GUESSED, PREVIOUS_REWARD, SIGNAL, Batch, Tensors, map_values
from manyhead.buffers.logged import LoggedReplay, Mixture
from manyhead.buffers.replay import Replay, Window
from manyhead.buffers.ring import Columns
from manyhead.errors import SettingError
from manyhead.graphs.graph import Graph
from manyhead.nets.moments import RewardRange
from manyhead.pieces.measures import RISK
from manyhead.pieces.policy import MEMORY, Mode
from manyhead.ranges import Count, Fraction, Positive, PositiveFraction, Whole

M = TypeVar("M", bound=nn.Module)
Update = tuple[Tensors, Tensor]  # scalars to log, and each row's priority


@algorithm
class OffPolicy(Algorithm):
    learning_rate: Positive
    schedule: Literal["fixed", "linear"]
    gamma: Fraction
    batch_size: Count  # steps; with memory, sequences
    updates: Count  # for each iteration
    warmup: Whole  # environment steps before the first update
    warmup_actions: Literal["uniform", "policy"]
    n_step: Count
    reward_scale: Positive | Literal["auto"]  # auto: see RewardRange
    gradient_clip: Positive | None
    tau: PositiveFraction  # how far a target moves towards its source
    target_every_updates: Count
    burn_in: Whole  # with memory: steps before a sequence that only warm it up
    priority_max_share: Fraction  # with memory: of a sequence's priority; the rest is its mean

    tolerates_lag = True

    joints: ClassVar[tuple[str, ...]] = ("collector", "collected", "replayed", "update")

    def build(self) -> None:
        state = self.policy.initial(1)
        extras: Columns = {
            k: (state[k].shape[1:], state[k].dtype) for k in (MEMORY, RISK) if k in state
        }
        extras |= {SIGNAL + name: ((), torch.float32) for name in self.env.signals}
        self.window = Window(self.gamma, self.n_step)
        if MEMORY in state:
            net = self.pieces.net
            self.window = Window(
                self.gamma, self.n_step, net.span, self.burn_in, True, any(net.previous)
            )
        if self.policy.actor.reader.needs_reward and self.env.reward_clip:
            raise SettingError(
                "net.previous_reward cannot be used with env.reward_clip: the policy would see "
                "clipped rewards in training and raw ones afterwards."
            )
        self.stored_scale = 1.0 if self.reward_scale == "auto" else self.reward_scale
        # A tail is learned far more slowly than a mean, so under risk the scale is always the same.
        most = 100.0 if self.pieces.measure.neutral else 1.0
        self.reward_range = self.make_reward_range(most) if self.reward_scale == "auto" else None
        self.replay = self.make_replay(extras)
        self.replay.attach(self.env, self.stored_scale)
        self.demonstrations = self._demonstrations(extras)
        self.updates_done = 0
        self.latest_metrics: Tensors = {}  # kept, because an update may leave the actor out
        self.target_weights: list[Tensor] = []
        self.source_weights: list[Tensor] = []
        self.with_buffers: list[tuple[nn.Module, nn.Module]] = []

    def make_reward_range(self, most: float) -> Any:
        """A module with the `gain` on replayed rewards, and a method to `observe` stored ones."""
        return RewardRange(most)

    def in_reward_units(self, values: Tensor) -> Tensor:
        """A critic's `values` in the units in which the environment pays."""
        return values / (self.stored_scale if self.reward_range is None else self.reward_range.gain)

    def make_replay(self, extras: Columns) -> Replay:
        make = self.task.buffer
        if make is None:
            raise SettingError("This algorithm needs a buffer.")
        if self.task.role:  # a worker keeps at most its latest steps
            rows = 2 * (self.steps_per_env + self.burn_in + 2) * (self.spec.stacked_frames + 1)
            make = partial(Replay, capacity=rows * self.copies, device="cpu")
        # What the measure keeps of an episode is replayed like an observation.
        spec = replace(
            self.spec, observations=self.spec.observations + self.pieces.measure.observed
        )
        return make(spec, self.all_copies, self.window, extras)

    def _demonstrations(self, extras: Columns) -> Replay | None:
        if not self.replay.demonstration_fraction:
            return None
        if extras or self.pieces.measure.observed or self.task.logs is None:
            raise SettingError(
                "buffer.demonstrations hold only observations, actions and rewards, so they cannot "
                "serve a net with memory, a measure that the policy is told about, or a feature "
                "that reads `info`, such as a constraint or bonus=shaping."
            )
        most, logs = self.env.reward_clip or torch.inf, self.task.logs(self.spec)
        episodes = [self.as_stored(replace(e, reward=e.reward.clamp(-most, most))) for e in logs]
        for episode in episodes:
            self.replay.require_like_its_own(episode)
            rows = episode.rows()
            self.policy.observer.update(rows.obs, rows.valid)
        return LoggedReplay(self.spec, self.window, extras, episodes)

    def target_of(self, source: M) -> M:
        """A copy that follows `source` at the rate `tau`."""
        target = deepcopy(source).requires_grad_(False)
        for layer, original in zip(target.modules(), source.modules(), strict=True):
            layer.frozen = True  # type: ignore[assignment]
            if list(layer.buffers(recurse=False)):
                self.with_buffers.append((layer, original))
        self.target_weights += target.parameters()
        self.source_weights += source.parameters()
        return target

    def replayed(self, *window: Tensors) -> Replayed:
        kind = ReplayedSequences if self.window.is_recurrent else Replayed
        obs, later, data = window
        for extension in self.hooked["replayed"].values():
            obs, later, data = extension.replayed(obs, later, data)
        if self.reward_range is not None:
            data = data | {"reward": data["reward"] * self.reward_range.gain}
        if PREVIOUS_REWARD in data:
            data = data | {PREVIOUS_REWARD: data[PREVIOUS_REWARD] / self.stored_scale}
        return kind(self.policy, self.window, obs, later, data)

    def replay_graph(self, step: Callable[[Replayed], Update]) -> Graph:
        def update(*window: Tensors) -> Update:
            steps = self.replayed(*window)
            for extension in self.hooked["update"].values():
                extension.update(steps)
            metrics, errors = step(steps)
            if self.reward_range is not None and "value" in metrics:
                metrics["value"] = self.in_reward_units(metrics["value"])
            priorities = steps.priorities(errors.detach(), self.priority_max_share)
            return map_values(Tensor.detach, metrics), priorities

        return self.graph(update)

    @abstractmethod
    def next_update(self) -> Graph:
        """The `replay_graph` that makes update number `updates_done`."""

    def workload(self) -> Workload:
        steps = self.steps_per_env * self.copies
        return Workload(self.updates / steps, self.batch_size * self.window.length)

    @property
    def acting_mode(self) -> Mode:
        is_uniform = self.env_steps < self.warmup and self.warmup_actions == "uniform"
        return "uniform" if is_uniform else "explore"

    def learn(self, batch: Batch) -> Tensors:
        obs = map_values(lambda steps: steps.flatten(0, 1), batch.obs)
        self.policy.observer.update(obs, batch.valid.flatten())
        self.store(batch)
        return {} if self.env_steps < self.warmup else self.improve()

    def improve(self) -> Tensors:
        self.follow_schedule(self.schedule)
        self.replay.schedule(self.env_steps, self.task.steps)
        source: Any = self.replay
        if self.demonstrations is not None:
            source = Mixture(self.replay, self.demonstrations)
        with self.updating():
            for drawn, window in source.windows(self.updates, self.batch_size, self.device):
                latest, priorities = self.next_update()(*window)
                self.latest_metrics.update(latest)
                source.update(drawn, priorities)
                vars(self)["updates_done"] += 1  # nn.Module's __setattr__ is slow
                if self.updates_done % self.target_every_updates == 0:
                    self.move_targets(self.tau)
        return dict(self.latest_metrics)

    def store(self, batch: Batch) -> None:
        self.replay.add(self.as_stored(batch), self.first_copy)

    def as_stored(self, batch: Batch) -> Batch:
        for name in batch.signals.keys() - self.env.signals:
            raise SettingError(f"Replay keeps only signals from `info`, and '{name}' is not one.")
        if GUESSED in batch.extras:  # with no true successor, the step before it ends the episode
            batch = replace(batch, valid=batch.valid & (batch.terminated | ~batch.extras[GUESSED]))
        if size := self.spec.continuous_size:
            # The environment saw the action within its bounds; a choice's index has none.
            action = batch.action.clamp(-1, 1)
            if self.spec.choices:
                action[..., size:] = batch.action[..., size:]
            batch = replace(batch, action=action)
        if self.reward_range is None:
            return replace(batch, reward=batch.reward * self.stored_scale)
        self.reward_range.observe(batch.reward * batch.valid)
        return batch

    def restart_targets(self) -> None:
        self.move_targets(1.0)

    @torch.no_grad()
    def move_targets(self, tau: float) -> None:
        """Polyak averaging: move each target network by the fraction `tau` towards its source."""
        if not self.target_weights:
            return
        torch._foreach_lerp_(self.target_weights, self.source_weights, tau)
        for target, source in self.with_buffers:  # such as a batch norm's statistics
            for copy, original in zip(target.buffers(False), source.buffers(False), strict=True):
                copy.copy_(original)

    def get_extra_state(self) -> dict[str, Any]:
        own = {"updates_done": self.updates_done, "latest_metrics": dict(self.latest_metrics)}
        return super().get_extra_state() | own

    def set_extra_state(self, state: dict[str, Any]) -> None:
        super().set_extra_state(state)
        self.updates_done = state["updates_done"]
        self.latest_metrics = dict(state.get("latest_metrics", {}))
