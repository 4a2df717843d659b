"""Hindsight experience replay (Andrychowicz et al. 2017)."""

from typing import Any

import numpy as np
import torch

from manyhead.batch import Batch, Tensors
from manyhead.buffers.replay import Replay
from manyhead.envs.backends.backend import numeric
from manyhead.envs.env import Env
from manyhead.errors import EnvError, SettingError
from manyhead.ranges import Count

ACHIEVED, DESIRED = "achieved_goal", "desired_goal"
CHECKED_STEPS = 1000  # the first, in which compute_reward must agree with what was paid


class HindsightReplay(Replay):
    """For each real goal, `goals` steps are replayed as if what came later had been the goal."""

    def __init__(self, *structure: Any, goals: Count, **settings: Any) -> None:
        super().__init__(*structure, **settings)
        if self.window.is_recurrent or self.window.n_step > 1:
            raise SettingError("buffer=hindsight needs a net without memory, and algo.n_step=1.")
        self.fraction = goals / (goals + 1)
        # For each row: its age, its episode's first row, and in a first row, the episode's length.
        self.places = np.zeros((3, self.ring.size), np.int32)

    def attach(self, env: Env, reward_scale: float) -> None:
        self.compute_reward = env.backend.offered("compute_reward")
        self.compute_terminated = env.backend.offered("compute_terminated")
        self.reward_scale = reward_scale
        if not {ACHIEVED, DESIRED} <= set(self.ring.fields) or self.compute_reward is None:
            raise SettingError(
                f"buffer=hindsight needs a Dict observation with '{ACHIEVED}' and '{DESIRED}', and "
                "a method compute_reward(achieved_goal, desired_goal, info)."
            )

    def add(self, batch: Batch, first_copy: int = 0) -> None:
        if self.ring.heads.sum() < CHECKED_STEPS and batch.valid.any():
            self._require_same_rewards(batch)
        super().add(batch, first_copy)
        (ages, starts, lengths), valid = self.places, batch.valid.numpy(force=True)
        firsts = batch.first.numpy(force=True)
        for time, rows in enumerate(np.split(self.ring.newest, valid.sum(1).cumsum()[:-1])):
            first, before = firsts[time, valid[time]], self.ring.shifted(rows, -1)
            ages[rows] = np.where(first, 0, ages[before] + 1)
            starts[rows] = np.where(first, rows, starts[before])
            lengths[starts[rows]] = ages[rows] + 1

    def _require_same_rewards(self, batch: Batch) -> None:
        goals = (batch.next_obs[name][batch.valid] for name in (ACHIEVED, DESIRED))
        computed = self.reward_scale * self._ask(self.compute_reward, *goals)
        paid = batch.reward[batch.valid].numpy(force=True)
        for step in np.flatnonzero(~np.isclose(computed, paid, 1e-3, 1e-5)):
            raise EnvError(
                f"buffer=hindsight: a step paid {paid[step]:g}, but compute_reward gives "
                f"{computed[step]:g}. The reward must follow from the two goals alone."
            )

    def _ask(self, method: Any, achieved: torch.Tensor, desired: torch.Tensor) -> np.ndarray:
        """For a batch at once, as Gymnasium-Robotics allows, or else goal by goal."""
        pair = achieved.numpy(force=True), desired.numpy(force=True)
        try:
            answers = np.asarray(method(*pair, np.array([{}] * len(achieved))), float)
        except (ValueError, TypeError):
            answers = np.empty(0)
        if answers.shape != (len(achieved),):
            answers = numeric(
                [method(a, d, {}) for a, d in zip(*pair, strict=True)], "a goal's reward"
            )
        return answers.astype(np.float32).reshape(len(achieved))

    def read(self, rows: np.ndarray, weights: np.ndarray) -> tuple[Tensors, Tensors, Tensors]:
        obs, later, data = super().read(rows, weights)
        (ages, starts, lengths), ring = self.places, self.ring
        chosen = np.flatnonzero(torch.rand(len(rows)).numpy() < self.fraction)
        if not len(rows := rows[chosen]):
            return obs, later, data
        ahead = (
            torch.rand(len(rows)).numpy() * (lengths[starts[rows]] - ages[rows]).clip(1)
        ).astype(int)
        future = ring.shifted(rows, ahead)
        # The oldest episode may have lost its first row, and with it its length.
        is_same = (
            ring.is_step[future]
            & (starts[future] == starts[rows])
            & (ages[future] == ages[rows] + ahead)
        )
        goal = ring.observations(ring.shifted(np.where(is_same, future, rows), 1))[ACHIEVED]
        real = later[DESIRED][chosen]
        obs[DESIRED][chosen] = later[DESIRED][chosen] = goal.to(obs[DESIRED].dtype)
        reward = self._ask(self.compute_reward, later[ACHIEVED][chosen], goal)
        data["reward"][chosen] = self.reward_scale * torch.from_numpy(reward)
        if self.compute_terminated is not None:
            ends = self._ask(self.compute_terminated, later[ACHIEVED][chosen], goal)
            succeeded = self._ask(self.compute_terminated, later[ACHIEVED][chosen], real) > 0
            failed = (data["discount"][chosen] == 0).numpy() & ~succeeded  # whatever the goal
            data["discount"][chosen] = self.window.gamma * torch.from_numpy((1 - ends) * ~failed)
        return obs, later, data

    def get_extra_state(self) -> dict[str, Any]:
        return super().get_extra_state() | {
            "places": torch.tensor(self.places[:, : self.ring.filled])
        }

    def set_extra_state(self, state: dict[str, Any]) -> None:
        super().set_extra_state(state)
        self.places[:, : self.ring.filled] = state["places"].numpy()
