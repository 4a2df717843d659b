"""Gymnasium's Pendulum in torch, with rsl_rl's VecEnv interface. Both interpreters read it."""

import math
from typing import Any, ClassVar

import torch
from torch import Tensor


class TensorPendulum:
    num_actions, max_episode_length, device = 1, 200, "cpu"
    cfg: ClassVar[dict[str, Any]] = {}
    latest_return = math.nan  # the mean of the episodes that ended last, in any instance

    def __init__(self, num_envs: int) -> None:
        self.num_envs = num_envs
        self.episode_length_buf = torch.zeros(num_envs, dtype=torch.long)
        self._start()

    def _start(self) -> None:
        self.angle, self.speed = 2 * torch.rand(2, self.num_envs) - 1
        self.angle, self.returns = math.pi * self.angle, torch.zeros(self.num_envs)
        self.episode_length_buf.zero_()

    def get_observations(self) -> Any:
        return {"policy": torch.stack([self.angle.cos(), self.angle.sin(), self.speed], -1)}

    def step(self, actions: Tensor) -> tuple[Any, Tensor, Tensor, dict[str, Any]]:
        torque = (2 * actions[:, 0]).clamp(-2, 2)
        angle = (self.angle + math.pi) % math.tau - math.pi
        reward = -(angle.square() + 0.1 * self.speed.square() + 0.001 * torque.square())
        self.speed = (self.speed + 0.05 * (15 * angle.sin() + 3 * torque)).clamp(-8, 8)
        self.angle, self.returns = angle + 0.05 * self.speed, self.returns + reward
        self.episode_length_buf += 1
        done = self.episode_length_buf == self.max_episode_length
        if done[0]:  # all copies end together
            TensorPendulum.latest_return = float(self.returns.mean())
            self._start()
        return self.get_observations(), reward, done, {"time_outs": done}
