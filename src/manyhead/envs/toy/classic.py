"""Gymnasium's classic-control tasks with all copies in one array.

The equations and constants are those of the tasks of the same id, and tests hold each against its
original step by step. Only the order in which starting states are drawn differs.
"""

from abc import ABC, abstractmethod
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

Transition = tuple[np.ndarray, Any, Any]  # next state, reward, terminated


class Batched(VectorEnv, ABC):
    """`state` is [variables, copies], in float64."""

    metadata = {"autoreset_mode": AutoresetMode.SAME_STEP}
    id: str
    start_low: tuple[float, ...]
    start_high: tuple[float, ...]

    def __init__(self, num_envs: int) -> None:
        original = gym.make(self.id)
        self.num_envs = num_envs
        self.limit = gym.spec(self.id).max_episode_steps
        self.single_observation_space = original.observation_space
        self.single_action_space = original.action_space
        self.observation_space = batch_space(original.observation_space, num_envs)
        self.action_space = batch_space(original.action_space, num_envs)

    @abstractmethod
    def advance(self, state: np.ndarray, action: np.ndarray) -> Transition: ...

    def observe(self, state: np.ndarray) -> np.ndarray:
        return state

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.state = self._starts(self.num_envs)
        self.elapsed = np.zeros(self.num_envs, np.int64)
        return self._obs(), {}

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        self.state, reward, terminated = self.advance(self.state, actions)
        self.elapsed += 1
        truncated = self.elapsed == self.limit
        info = {}
        if (done := terminated | truncated).any():
            info = {"final_obs": self._obs(), "final_info": {}}
            self.state[:, done] = self._starts(done.sum())
            self.elapsed[done] = 0
        return self._obs(), reward, terminated, truncated, info

    def _starts(self, count: int) -> np.ndarray:
        shape = (count, len(self.start_low))
        return self.np_random.uniform(self.start_low, self.start_high, shape).T.copy()

    def _obs(self) -> np.ndarray:
        return self.observe(self.state).T.astype(np.float32, order="C")

    def state_dict(self) -> dict[str, np.ndarray]:
        return {"state": self.state, "elapsed": self.elapsed}

    def load_state_dict(self, saved: dict[str, np.ndarray]) -> None:
        self.state, self.elapsed = saved["state"], saved["elapsed"]


def _wrap(angle: np.ndarray) -> np.ndarray:
    return (angle + np.pi) % (2 * np.pi) - np.pi


class Pendulum(Batched):
    id = "Pendulum-v1"
    start_low, start_high = (-np.pi, -1), (np.pi, 1)

    def advance(self, state: np.ndarray, action: np.ndarray) -> Transition:
        angle, speed = state
        torque = action[:, 0].clip(-2, 2)
        cost = _wrap(angle) ** 2 + 0.1 * speed**2 + 0.001 * torque**2
        speed = (speed + 0.05 * (15 * np.sin(angle) + 3 * torque)).clip(-8, 8)
        return np.array([angle + 0.05 * speed, speed]), -cost, np.zeros(len(cost), bool)

    def observe(self, state: np.ndarray) -> np.ndarray:
        return np.array([np.cos(state[0]), np.sin(state[0]), state[1]])


class CartPole(Batched):
    id = "CartPole-v1"
    start_low, start_high = (-0.05,) * 4, (0.05,) * 4

    def advance(self, state: np.ndarray, action: np.ndarray) -> Transition:
        _, speed, angle, spin = state
        total_mass, pole_mass, half_length = 1.1, 0.1, 0.5
        sin, cos = np.sin(angle), np.cos(angle)
        push = (20.0 * action - 10 + pole_mass * half_length * spin**2 * sin) / total_mass
        inertia = half_length * (4 / 3 - pole_mass / total_mass * cos**2)
        spin_rate = (9.8 * sin - cos * push) / inertia
        speed_rate = push - pole_mass * half_length / total_mass * spin_rate * cos
        state = state + 0.02 * np.array([speed, speed_rate, spin, spin_rate])
        fallen = (np.abs(state[0]) > 2.4) | (np.abs(state[2]) > np.pi / 15)
        return state, np.ones(len(fallen)), fallen


def _drive(state: np.ndarray, push: np.ndarray) -> np.ndarray:
    position, speed = state
    speed = (speed + push - 0.0025 * np.cos(3 * position)).clip(-0.07, 0.07)
    position = (position + speed).clip(-1.2, 0.6)
    return np.array([position, np.where((position == -1.2) & (speed < 0), 0, speed)])


class MountainCar(Batched):
    id = "MountainCar-v0"
    start_low, start_high = (-0.6, 0), (-0.4, 0)

    def advance(self, state: np.ndarray, action: np.ndarray) -> Transition:
        state = _drive(state, 0.001 * (action - 1))
        return state, np.full(len(action), -1.0), (state[0] >= 0.5) & (state[1] >= 0)


class MountainCarContinuous(MountainCar):
    id = "MountainCarContinuous-v0"

    def advance(self, state: np.ndarray, action: np.ndarray) -> Transition:
        state = _drive(state, 0.0015 * action[:, 0].clip(-1, 1))
        arrived = (state[0] >= 0.45) & (state[1] >= 0)
        return state, 100.0 * arrived - 0.1 * action[:, 0] ** 2, arrived


class Acrobot(Batched):
    id = "Acrobot-v1"
    start_low, start_high = (-0.1,) * 4, (0.1,) * 4

    def advance(self, state: np.ndarray, action: np.ndarray) -> Transition:
        torque, dt = action - 1.0, 0.2
        k1 = self._rates(state, torque)  # one Runge-Kutta step
        k2 = self._rates(state + dt / 2 * k1, torque)
        k3 = self._rates(state + dt / 2 * k2, torque)
        k4 = self._rates(state + dt * k3, torque)
        state = state + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
        state[:2] = _wrap(state[:2])
        state[2], state[3] = (
            state[2].clip(-4 * np.pi, 4 * np.pi),
            state[3].clip(-9 * np.pi, 9 * np.pi),
        )
        raised = -np.cos(state[0]) - np.cos(state[0] + state[1]) > 1
        return state, raised - 1.0, raised

    @staticmethod
    def _rates(state: np.ndarray, torque: np.ndarray) -> np.ndarray:
        """Sutton and Barto's equations for links of unit mass, length and inertia."""
        shoulder, elbow, shoulder_spin, elbow_spin = state
        sin, cos = np.sin(elbow), np.cos(elbow)
        inertia, coupling = 3.5 + cos, 1.25 + 0.5 * cos
        lower = 4.9 * np.sin(shoulder + elbow)
        upper = (
            14.7 * np.sin(shoulder) + lower - sin * elbow_spin * (elbow_spin / 2 + shoulder_spin)
        )
        drive = torque + coupling / inertia * upper - 0.5 * sin * shoulder_spin**2 - lower
        elbow_rate = drive / (1.25 - coupling**2 / inertia)
        shoulder_rate = -(coupling * elbow_rate + upper) / inertia
        return np.array([shoulder_spin, elbow_spin, shoulder_rate, elbow_rate])

    def observe(self, state: np.ndarray) -> np.ndarray:
        cos, sin = np.cos(state[:2]), np.sin(state[:2])
        return np.array([cos[0], sin[0], cos[1], sin[1], state[2], state[3]])


BATCHED = {
    task.id: task for task in (Pendulum, CartPole, MountainCar, MountainCarContinuous, Acrobot)
}
