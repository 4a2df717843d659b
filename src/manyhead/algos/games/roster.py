"""A league's frozen players, how they fare against each other, and what follows from that."""

from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch import nn

from manyhead.batch import Tensors
from manyhead.collect.matches import Match, Player, play, policy_player
from manyhead.envs.games.game import Rules
from manyhead.pieces.policy import Policy


class Roster(nn.Module):
    """`payoffs[i, j]` is snapshot i's mean result against snapshot j."""

    def __init__(self, rules: Rules, template: Policy, games: int, seed: int) -> None:
        super().__init__()
        self.rules, self.games, self.seed = rules, games, seed
        self.stand_in = deepcopy(template).requires_grad_(False)
        self.names: list[str] = []
        self.snapshots: list[Tensors] = []
        self.payoffs = np.zeros((0, 0))

    def player(self, index: int) -> Player:
        choose = policy_player(self.stand_in)

        def as_snapshot(positions: Any) -> Any:
            self.stand_in.load_state_dict(self.snapshots[index])
            return choose(positions)

        return as_snapshot

    def freeze(self, name: str, policy: Policy) -> None:
        self.names.append(name)
        self.snapshots.append({k: v.detach().cpu().clone() for k, v in policy.state_dict().items()})
        self.payoffs = np.pad(self.payoffs, (0, 1))
        newcomer = policy_player(policy)
        for index in range(len(self.names) - 1):
            result = self.mean_result(newcomer, self.player(index))
            self.payoffs[-1, index], self.payoffs[index, -1] = result, -result

    def mean_result(self, player: Player, opponent: Player) -> float:
        """Every pair gets the same deals, and plays each from both seats: most luck cancels."""
        chance = np.random.default_rng(self.seed)
        starts = [self.rules.start(chance) for _ in range((self.games + 1) // 2)]
        seatings = [(player, opponent), (opponent, player)]
        matches = [Match(seats, start, chance) for start in starts for seats in seatings]
        play(matches)
        return float(np.mean([match.result_for(i % 2) for i, match in enumerate(matches)]))

    def table(self) -> list[dict[str, Any]]:
        columns = zip(self.names, ratings(self.payoffs), nash(self.payoffs), strict=True)
        return [
            {"player": name, "rating": round(rating, 1), "weight": round(weight, 4)}
            | dict(zip(self.names, row.round(4).tolist(), strict=True))
            for (name, rating, weight), row in zip(columns, self.payoffs, strict=True)
        ]

    def get_extra_state(self) -> dict[str, Any]:
        payoffs = torch.tensor(self.payoffs)
        return {"names": list(self.names), "snapshots": list(self.snapshots), "payoffs": payoffs}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        self.names, self.snapshots = list(state["names"]), deepcopy(state["snapshots"])
        self.payoffs = state["payoffs"].numpy().copy()


def nash(payoffs: np.ndarray, iterations: int = 5000) -> np.ndarray:
    """A mixture that no player in the table beats, by regret matching+ (Tammelin 2014)."""
    count = len(payoffs)
    regrets, total = np.zeros((2, count)), np.zeros(count)
    mixtures = np.full((2, count), 1 / count)
    for iteration in range(1, iterations + 1):
        for side in (0, 1):
            values = payoffs @ mixtures[1 - side]
            regrets[side] = np.maximum(regrets[side] + values - values @ mixtures[side], 0)
            if regrets[side].any():
                mixtures[side] = regrets[side] / regrets[side].sum()
        total += iteration * mixtures.sum(0)
    return total / total.sum()


def ratings(payoffs: np.ndarray) -> np.ndarray:
    """Elo, fitted by least squares to the log-odds of winning, with the first player at 0."""
    wins = ((1 + payoffs) / 2).clip(0.01, 0.99)
    strengths = 400 * np.log10(wins / (1 - wins)).mean(1)
    return strengths - strengths[0]
