"""Playing many games side by side, each to its end."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from numpy.random import Generator

from manyhead.batch import Tensors
from manyhead.envs.games.game import Position, signed, uniform_move
from manyhead.envs.spec import MASK
from manyhead.pieces.policy import Mode, Policy

Player = Callable[[Sequence[Position]], Sequence[int]]  # a move in each position


@dataclass
class Match:
    seats: tuple[Player, Player]
    position: Position
    chance: Generator
    plies: list[tuple[Position, int]] = field(default_factory=list)  # with the move played

    def result_for(self, seat: int) -> float:
        return signed(self.position.result or self.position.total, seat)


def play(matches: Sequence[Match], max_plies: float = math.inf) -> None:
    """Each player is asked for all the moves that are due from it at once."""
    while True:
        due: dict[Player, list[Match]] = {}
        for match in matches:
            if match.position.result is None and len(match.plies) < max_plies:
                due.setdefault(match.seats[match.position.player], []).append(match)
        if not due:
            return
        for player, waiting in due.items():
            moves = player([match.position for match in waiting])
            for match, move in zip(waiting, moves, strict=True):
                match.plies.append((match.position, move))
                match.position = match.position.after(move, match.chance)


def fresh_generator() -> Generator:
    """Seeded from torch's, so that it follows the active random stream."""
    return np.random.default_rng(int(torch.randint(2**62, ())))


def observed(positions: Sequence[Position], device: torch.device) -> Tensors:
    seen = [position.observe() for position in positions]
    return {
        name: torch.from_numpy(np.array([each[name] for each in seen])).to(device)
        for name in seen[0]
    }


def observed_with_masks(positions: Sequence[Position], policy: Policy) -> Tensors:
    """As the game's environment shows them."""
    masks = np.zeros((len(positions), policy.spec.choices[0]), np.float32)
    for mask, position in zip(masks, positions, strict=True):
        mask[position.moves()] = 1
    device = policy.risk.device
    return observed(positions, device) | {MASK: torch.from_numpy(masks).to(device)}


def uniform_player(chance: Generator) -> Player:
    return lambda positions: [uniform_move(position, chance) for position in positions]


def policy_player(policy: Policy, mode: Mode = "explore") -> Player:
    @torch.no_grad()
    def choose(positions: Sequence[Position]) -> list[int]:
        obs = observed_with_masks(positions, policy)
        action, _, _ = policy.act(obs, None, policy.initial(len(positions)), mode)
        return action[:, 0].long().tolist()

    return choose
