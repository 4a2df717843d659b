"""Hindsight experience replay (Andrychowicz et al. 2017)."""

import logging
from typing import Any

import numpy as np
import torch

from manyhead.batch import Batch, Tensors
from manyhead.buffers.replay import Replay
from manyhead.envs.backends.backend import numeric
from manyhead.envs.env import Env
from manyhead.errors import EnvError, SettingError
from manyhead.ranges import Count

log = logging.getLogger(__name__)
ACHIEVED, DESIRED = "achieved_goal", "desired_goal"
CHECKED_STEPS = 1000  # a wrong compute_reward is refused within these, and warned of later
INFO_IS_EMPTY = "The reward must follow from the two goals alone, because `info` is not replayed."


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
        self.reward_scale, self.reward_clip = reward_scale, env.reward_clip or np.inf
        self.warned: set[str] = set()
        if not {ACHIEVED, DESIRED} <= set(self.ring.fields) or self.compute_reward is None:
            raise SettingError(
                f"buffer=hindsight needs a Dict observation with '{ACHIEVED}' and '{DESIRED}', and "
                "a method compute_reward(achieved_goal, desired_goal, info)."
            )

    def add(self, batch: Batch, first_copy: int = 0) -> None:
        if mismatch := self._wrong_reward(batch, "a step"):
            if self.ring.heads.sum() < CHECKED_STEPS:
                raise EnvError(f"buffer=hindsight: {mismatch} {INFO_IS_EMPTY}")
            self._warn_once("reward", f"{mismatch} {INFO_IS_EMPTY}")
        if self.compute_terminated is None and (batch.terminated & batch.valid).any():
            self._warn_once(
                "ending",
                "an episode terminated, and replayed steps keep their real endings whatever the "
                "goal. If reaching the goal ends an episode, give the environment a method "
                "compute_terminated(achieved_goal, desired_goal, info).",
            )
        super().add(batch, first_copy)
        (ages, starts, lengths), valid = self.places, batch.valid.numpy(force=True)
        firsts = batch.first.numpy(force=True)
        for time, rows in enumerate(np.split(self.ring.newest, valid.sum(1).cumsum()[:-1])):
            first, before = firsts[time, valid[time]], self.ring.shifted(rows, -1)
            ages[rows] = np.where(first, 0, ages[before] + 1)
            starts[rows] = np.where(first, rows, starts[before])
            lengths[starts[rows]] = ages[rows] + 1

    def require_like_its_own(self, demonstration: Batch) -> None:
        if mismatch := self._wrong_reward(demonstration, "a step of buffer.demonstrations"):
            raise SettingError(f"buffer=hindsight: {mismatch} The logs must be of the same task.")

    def _wrong_reward(self, batch: Batch, step_name: str) -> str | None:
        """Describes the first step whose reward differs from compute_reward's."""
        if not batch.valid.any():
            return None
        computed = self._reward(*(batch.next_obs[key][batch.valid] for key in (ACHIEVED, DESIRED)))
        paid = batch.reward[batch.valid].numpy(force=True)
        for step in np.flatnonzero(~np.isclose(computed, paid, 1e-3, 1e-5)):
            was, due = (each[step] / self.reward_scale for each in (paid, computed))
            return f"{step_name} paid {was:g}, but compute_reward gives {due:g}."
        return None

    def _warn_once(self, topic: str, text: str) -> None:
        if topic not in self.warned:
            self.warned.add(topic)
            log.warning("buffer=hindsight: %s", text)

    def _reward(self, achieved: torch.Tensor, desired: torch.Tensor) -> np.ndarray:
        """As it would have been stored."""
        reward = self._ask(self.compute_reward, achieved, desired)
        return self.reward_scale * reward.clip(-self.reward_clip, self.reward_clip)

    def _ask(self, method: Any, achieved: torch.Tensor, desired: torch.Tensor) -> np.ndarray:
        """For a batch at once, as Gymnasium-Robotics allows, or else goal by goal."""
        pair = achieved.numpy(force=True), desired.numpy(force=True)
        try:
            answers = np.asarray(method(*pair, np.array([{}] * len(achieved))), float)
        except (ValueError, TypeError, LookupError, AttributeError):
            answers = np.empty(0)
        if answers.shape != (len(achieved),):
            try:
                each = [method(a, d, {}) for a, d in zip(*pair, strict=True)]
            except KeyError as error:
                raise EnvError(
                    f"buffer=hindsight: the environment looked up the key {error} for a replayed "
                    f"goal. {INFO_IS_EMPTY}"
                ) from error
            answers = numeric(each, "a goal's reward")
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
        data["reward"][chosen] = torch.from_numpy(self._reward(later[ACHIEVED][chosen], goal))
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
