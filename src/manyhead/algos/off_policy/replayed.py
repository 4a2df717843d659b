"""Replayed steps as networks need them, with or without memory."""

import torch
from torch import Tensor

from manyhead.batch import PREVIOUS_ACTION, PREVIOUS_REWARD, Tensors, map_values
from manyhead.buffers.replay import START, Window
from manyhead.envs.spec import MASK
from manyhead.nets.net import FeatureExtractor
from manyhead.ops.quantiles import Returns
from manyhead.pieces.measures import RISK
from manyhead.pieces.policy import MEMORY, Policy


class Replayed:
    """R steps, from the results of `Replay.read`.

    `view` and `next_view` have at least the mask and risk level of each step and its successor.
    """

    def __init__(
        self, policy: Policy, window: Window, obs: Tensors, later: Tensors, data: Tensors
    ) -> None:
        self.data, self.window = data, window
        self.action, self.weight = data["action"], data["weight"]
        self._prepare(policy, obs, later)

    def _prepare(self, policy: Policy, obs: Tensors, later: Tensors) -> None:
        self.view, self.next_view = policy.view(obs, self.data), policy.view(later, self.data)

    def now(self, reader: FeatureExtractor, acted: bool) -> Tensor:
        """Each step's embedding. `acted`: the reader is the actor's, whose memory was stored."""
        return reader(self.view)[0]

    def after(self, reader: FeatureExtractor, acted: bool) -> Tensor:
        """The embedding of each step's n-th successor."""
        return reader(self.next_view)[0]

    def backup(self, future: Returns) -> Returns:
        """The n-step reward, plus the discounted `future` [R, K]."""
        reward, discount = self.data["reward"].unsqueeze(-1), self.data["discount"].unsqueeze(-1)
        return future._replace(atoms=reward + discount * future.atoms)

    def mean(self, rows: Tensor) -> Tensor:
        return (rows * self.weight).mean()

    def priorities(self, errors: Tensor, max_share: float) -> Tensor:
        """One for each drawn window."""
        return errors


class ReplayedSequences(Replayed):
    """Memory starts as it was stored, or empty, and is warmed up over the burn-in without gradient.

    Kapturowski et al. 2019, section 3.
    """

    def _prepare(self, policy: Policy, obs: Tensors, later: Tensors) -> None:
        self.count = len(self.action) // self.window.length
        times = len(self.data["first"]) // self.count
        risk = {RISK: self.data[RISK].repeat(times, 1)} if RISK in self.data else {}
        previous = {k: self.data[k] for k in (PREVIOUS_ACTION, PREVIOUS_REWARD) if k in self.data}
        self.whole = policy.view(later, risk) | previous
        start = self.window.burn_in * self.count
        self.warming, self.learned = slice(start), slice(start, start + len(self.action))
        self.view = map_values(lambda rows: rows[self.learned], self.whole)
        needed = self.whole.keys() & {MASK, RISK}
        self.next_view = {name: self.whole[name][self.data["successor"]] for name in needed}

    def _start(self, reader: FeatureExtractor, acted: bool) -> Tensor:
        stored = self.data[START + MEMORY]
        return stored if acted else stored.new_zeros(self.count, reader.memory_size)

    def now(self, reader: FeatureExtractor, acted: bool) -> Tensor:
        memory, first = self._start(reader, acted), self.data["first"]
        if self.window.burn_in:
            with torch.no_grad():
                view = map_values(lambda rows: rows[self.warming], self.whole)
                memory = reader(view, memory, first[self.warming])[1][-self.count :]
        return reader(self.view, memory, first[self.learned])[0]

    def after(self, reader: FeatureExtractor, acted: bool) -> Tensor:
        embedding, _ = reader(self.whole, self._start(reader, acted), self.data["first"])
        return embedding[self.data["successor"]]

    def priorities(self, errors: Tensor, max_share: float) -> Tensor:
        valid = self.data["valid"].view(-1, self.count)
        errors = errors.view(-1, self.count) * valid
        return max_share * errors.amax(0) + (1 - max_share) * errors.sum(0) / valid.sum(0)
