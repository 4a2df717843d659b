"""The one path from a raw observation to an action, for training, evaluation and deployment."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, Literal

import torch
from torch import Tensor, nn

from manyhead.batch import Tensors, map_values
from manyhead.envs.spec import Spec
from manyhead.errors import SettingError
from manyhead.nets.previous import WithPrevious
from manyhead.ops.distributions import Distribution
from manyhead.pieces.actors import Actor, Preference
from manyhead.pieces.components import Pieces
from manyhead.pieces.exploration import Exploration
from manyhead.pieces.measures import PROGRESS, RISK
from manyhead.pieces.normalization import ObservationNormalizer
from manyhead.pieces.progress import AIM, SO_FAR, Progress

Mode = Literal["explore", "best", "uniform"]
MEMORY, SAMPLE = "memory", "sample"
STORED = (MEMORY, RISK, AIM)  # the entries of the state that a batch keeps as extras


class Policy(nn.Module):
    """Holds no state of an episode: that is passed in and out, a row for each copy."""

    def __init__(self, spec: Spec, pieces: Pieces) -> None:
        super().__init__()
        self.spec, self.measure = spec, pieces.measure
        actor: Actor = pieces.actor(spec, pieces)
        self.observer = ObservationNormalizer(
            spec, pieces.net.normalize, actor.reader.item_lists, pieces.net.clip
        )
        self.actor = actor
        action, reward = pieces.net.previous
        if action and not isinstance(actor.reader, WithPrevious):
            raise SettingError("net.previous_action works only with Q-learning and with QMIX.")
        if reward and not actor.reader.needs_reward:
            raise SettingError("net.previous_reward works only with Q-learning, as in algo=r2d2.")
        self.exploration: Exploration = pieces.exploration(spec, self.actor)
        # Layers that draw random numbers of their own, which the best action does without.
        self._noisy: list[Any] = [
            layer for layer in self.actor.modules() if hasattr(layer, "is_noisy")
        ]
        self.progress = Progress() if self.measure.is_of_episodes else None
        self.needs_reward = actor.reader.needs_reward or self.progress is not None
        self.risk = nn.Buffer(torch.zeros(1), persistent=False)
        if self.measure.train_range:
            self.set_risk_level(self.measure.parameter)

    def set_risk_level(self, level: float) -> None:
        """The level or β at which a risk-conditioned policy acts outside training."""
        if not self.measure.train_range:
            raise SettingError(
                "This policy was trained for one risk level. "
                "Train with measure=conditioned_cvar or conditioned_wang to choose it later."
            )
        self.measure.require_trained(level)
        self.risk.fill_(self.measure.encode(level))

    def initial(self, count: int) -> Tensors:
        state = map_values(lambda rows: rows.to(self.risk.device), self.exploration.initial(count))
        if self.actor.reader.memory_size:
            state[MEMORY] = self.risk.new_zeros(count, self.actor.reader.memory_size)
        if self.measure.train_range:
            state[RISK] = self.risk.repeat(count, 1)
        if self.progress is not None:
            state[SO_FAR] = self.risk.new_zeros(count, 2)
        return state

    def renew(self, state: Tensors, first: Tensor, tick: int) -> Tensors:
        """Redraw what exploration holds for some steps, and each new episode's risk level."""
        state = state | self.exploration.renew(state, first, tick)
        if RISK in state:
            drawn = 2 * torch.rand_like(state[RISK]) - 1
            state[RISK] = torch.where(first.unsqueeze(-1), drawn, state[RISK])
        return state if self.progress is None else state | self.progress.renew(state, first)

    def view(self, obs: Tensors, extras: Tensors) -> Tensors:
        """What networks read: normalised fields, the action mask and the risk level."""
        view = self.observer(obs)
        if self.progress is not None:
            view[PROGRESS] = self.progress(obs[PROGRESS])
        return view | {RISK: extras[RISK]} if RISK in extras else view

    def act(
        self, obs: Tensors, first: Tensor | None, state: Tensors, mode: Mode
    ) -> tuple[Tensor, Tensors, Tensors]:
        """The action [B, columns], the extras to store with it, and the state's changed entries."""
        noted, changes = {}, {}
        if self.progress is not None:
            noted[PROGRESS], changes[SO_FAR] = self.progress.before_step(state, first)
        view = self.view(obs | noted, state)
        with self.noiseless() if mode == "best" else nullcontext():
            embedding, memory = self.actor.reader(view, state.get(MEMORY), first)
            action, extras = self._choose(self.actor(embedding, view), state, mode)
        if MEMORY in state:
            changes[MEMORY] = self.actor.after_action(memory, embedding, action)
        return action, extras | noted, changes

    def _choose(self, preference: Preference, state: Tensors, mode: Mode) -> tuple[Tensor, Tensors]:
        if mode == "best":
            return self.exploration.action(self.exploration.best(preference)), {}
        if mode == "uniform":
            return self.exploration.uniform(preference), {}
        sample = self.exploration.explore(preference, state)
        return self.exploration.action(sample), {SAMPLE: sample} if self.exploration.squash else {}

    def rewarded(self, state: Tensors, reward: Any) -> Tensors:
        """The state's entries that change on hearing what the last action paid."""
        changes = {}
        for name in (name for name in (MEMORY, SO_FAR) if name in state):
            held = state[name]
            paid = torch.as_tensor(reward).to(held).expand(held.shape[0])
            if name == MEMORY:
                changes[name] = self.actor.after_reward(held, paid)
            else:
                changes[name] = torch.stack([held[:, 0] + paid, held[:, 1]], -1)
        return changes

    @contextmanager
    def noiseless(self) -> Iterator[None]:
        for layer in self._noisy:
            layer.is_noisy = False
        try:
            yield
        finally:
            for layer in self._noisy:
                layer.is_noisy = True

    def distribution(
        self, view: Tensors, memory: Tensor | None, first: Tensor | None
    ) -> Distribution:
        embedding, _ = self.actor.reader(view, memory, first)
        return self.exploration.distribution(self.actor(embedding, view))
