"""PUCT search (Silver et al. 2018) in many games at once, with their leaves valued together."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator

from manyhead.collect.matches import observed
from manyhead.envs.games.game import Position, Rules
from manyhead.errors import SettingError
from manyhead.pieces.policy import Policy
from manyhead.pieces.searchers import Guide

Edges = tuple[np.ndarray, np.ndarray, np.ndarray]  # games, nodes and slots


class Analysis(NamedTuple):
    """[games, slots]. A position's legal moves fill its first slots."""

    moves: np.ndarray  # -1 in an empty slot
    visits: np.ndarray
    values: np.ndarray  # the mean result after each move, for the one who makes it

    def best(self) -> np.ndarray:
        """The most visited slot; among equals, the most valued."""
        return np.where(self.moves >= 0, self.visits + self.values / 3, -np.inf).argmax(-1)

    def moves_at(self, slots: np.ndarray) -> list[int]:
        return self.moves[np.arange(len(slots)), slots].tolist()


@dataclass(frozen=True, eq=False)
class TreeSearch:
    """Called with positions, it is a `Player`."""

    policy: Policy
    rules: Rules
    chance: Generator
    simulations: int
    c_puct: float
    gamma: float
    noise_share: float = 0.0  # of Dirichlet noise in the root's prior
    noise_alpha: float = 1.0

    def __post_init__(self) -> None:
        if self.rules.hides_information:
            raise SettingError("Search would see what this game hides. Try algo=alpha_star.")

    @property
    def guide(self) -> Guide:
        if not isinstance(self.policy.actor, Guide):
            raise SettingError("Search needs actor=policy_value or actor=chess.")
        return self.policy.actor

    def __call__(self, positions: Sequence[Position]) -> list[int]:
        analysis = self.analyse(positions)
        return analysis.moves_at(analysis.best())

    def analyse(
        self, positions: Sequence[Position], must_stop: Callable[[], bool] = lambda: False
    ) -> Analysis:
        trees = _Trees(self, positions)
        if self.noise_share:
            noise = self.chance.gamma(self.noise_alpha, size=trees.moves[:, 0].shape) + 1e-30
            noise *= trees.moves[:, 0] >= 0
            noise /= noise.sum(-1, keepdims=True)
            trees.priors[:, 0] += self.noise_share * (noise - trees.priors[:, 0])
        for simulation in range(self.simulations):
            trees.simulate(new_node=simulation + 1)
            if must_stop():
                break
        visits = trees.visits[:, 0]
        return Analysis(trees.moves[:, 0], visits, trees.totals[:, 0] / np.maximum(visits, 1))


class _Trees:
    """Arrays [games, nodes, slots]. Node 0 is the root, and simulation n may add node n."""

    def __init__(self, search: TreeSearch, roots: Sequence[Position]) -> None:
        self.search, self.games = search, np.arange(len(roots))
        shape = len(roots), search.simulations + 1, search.rules.most_moves
        self.moves, self.children = np.full(shape, -1, np.int32), np.zeros(shape, np.int32)
        self.priors, self.visits, self.totals = np.zeros((3, *shape), np.float32)
        self.values, self.signs = np.zeros((2, *shape[:2]), np.float32)  # values are player 0's
        self.is_over = np.zeros(shape[:2], bool)
        self.positions = {(game, 0): root for game, root in enumerate(roots)}
        self._evaluate(self.games.tolist(), 0)

    def simulate(self, new_node: int) -> None:
        path: list[Edges] = []
        games, nodes = self.games, np.zeros_like(self.games)
        leaves = np.full_like(games, new_node)
        while len(games):
            slots = self._select(games, nodes)
            path.append((games, nodes, slots))
            children = self.children[games, nodes, slots]
            is_new, is_over = children == 0, self.is_over[games, children]
            for game, node, slot in zip(*(a[is_new].tolist() for a in path[-1]), strict=True):
                self._grow(game, node, slot, new_node)
            leaves[games[is_over]] = children[is_over]
            goes_on = ~(is_new | is_over)
            games, nodes = games[goes_on], children[goes_on]
        unfinished = (leaves == new_node) & ~self.is_over[:, new_node]
        self._evaluate(np.flatnonzero(unfinished).tolist(), new_node)
        value = self.values[self.games, leaves]
        value[unfinished] *= self.search.gamma  # as in the targets: only a last move counts in full
        for edges in reversed(path):
            games, nodes, _ = edges
            self.visits[edges] += 1
            self.totals[edges] += value[games] * self.signs[games, nodes]
            value[games] *= self.search.gamma

    def _select(self, games: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        """argmax of Q + c P √N / (1 + n). An untried move is worth its position's mean so far."""
        visits, totals = self.visits[games, nodes], self.totals[games, nodes]
        count = 1 + visits.sum(-1, keepdims=True)
        own = self.values[games, nodes, None] * self.signs[games, nodes, None]
        untried = (own + totals.sum(-1, keepdims=True)) / count
        mean = np.where(visits > 0, totals / np.maximum(visits, 1), untried)
        bonus = self.search.c_puct * self.priors[games, nodes] * np.sqrt(count) / (1 + visits)
        return np.where(self.moves[games, nodes] >= 0, mean + bonus, -np.inf).argmax(-1)

    def _grow(self, game: int, node: int, slot: int, child: int) -> None:
        move, search = int(self.moves[game, node, slot]), self.search
        position = self.positions[game, node].after(move, search.chance)
        self.positions[game, child], self.children[game, node, slot] = position, child
        if position.result is not None:
            result = position.result
            if search.rules.players == 1:  # ranked rewards
                result = 1 if np.float32(result) >= float(search.guide.winning_return) else -1
            self.is_over[game, child], self.values[game, child] = True, result

    @torch.no_grad()
    def _evaluate(self, games: list[int], node: int) -> None:
        if not games:
            return
        policy, guide = self.search.policy, self.search.guide
        positions = [self.positions[game, node] for game in games]
        for game, position in zip(games, positions, strict=True):
            moves = position.moves()
            self.moves[game, node, : len(moves)] = moves
        view = policy.view(observed(positions, policy.risk.device), {})
        logits, values = guide.judge(guide.reader(view)[0])
        slots = torch.from_numpy(self.moves[games, node]).long()
        logits = logits.cpu().gather(1, slots.clamp(min=0)).masked_fill(slots < 0, -math.inf)
        self.priors[games, node] = logits.softmax(-1).numpy()
        self.signs[games, node] = [1 - 2 * position.player for position in positions]
        self.values[games, node] = values.cpu().numpy() * self.signs[games, node]
