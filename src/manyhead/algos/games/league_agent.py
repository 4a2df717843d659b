"""One learning player of a league: APPO on whole games."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import field
from typing import Any

import torch

from manyhead.algos.actor_learner.appo import APPO
from manyhead.algos.actor_learner.impala import BEHAVIOUR, VERSION, log_probs
from manyhead.algos.algorithm import algorithm
from manyhead.batch import Batch
from manyhead.collect.matches import Match, Player, observed_with_masks, policy_player


@algorithm
class LeagueAgent(APPO):
    steps_per_env: int = field(init=False, default=1)
    scale_rewards: bool = field(init=False, default=False)

    needs_workers = False

    joints = ()

    @property
    def settings_are_copied(self) -> bool:
        return True

    def build(self) -> None:
        super().build()
        self.player: Player = policy_player(self.policy)
        self.learned = ("policy", "target_policy", "estimator", "optimizer")
        self.at_birth = deepcopy([self.get_submodule(name).state_dict() for name in self.learned])

    def forget(self) -> None:
        for name, state in zip(self.learned, self.at_birth, strict=True):
            self.get_submodule(name).load_state_dict(state)

    def experience(self, matches: Sequence[Match]) -> Batch | None:
        """Its own plies, game after game, as one long column; None if it never had to move."""
        plies: list[tuple[Any, ...]] = []
        for match in matches:
            for seat in (seat for seat in (0, 1) if match.seats[seat] is self.player):
                own = [ply for ply in match.plies if ply[0].player == seat]
                plies += [(*ply, 0.0, False) for ply in own[:-1]]
                plies += [(*ply, match.result_for(seat), True) for ply in own[-1:]]
        if not plies:
            return None
        positions, *columns = zip(*plies, strict=True)
        move, reward, is_last = (torch.tensor(column, device=self.device) for column in columns)
        obs = observed_with_masks(positions, self.policy)
        batch = Batch(
            obs=obs,
            action=move.float().unsqueeze(-1),
            reward=reward,
            next_obs={name: rows.roll(-1, 0) for name, rows in obs.items()},  # unread after an end
            terminated=is_last,
            truncated=torch.zeros_like(is_last),
            first=is_last.roll(1),
            valid=torch.ones_like(is_last),
            extras={},
        ).map(lambda rows: rows.unsqueeze(1))
        batch.extras[BEHAVIOUR] = log_probs(self.policy, batch)
        batch.extras[VERSION] = torch.full_like(batch.reward[:1], self.iterations)
        return batch
