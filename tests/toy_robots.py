"""Small stand-ins for robots and their simulators."""

from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import torch
from gymnasium import spaces


class Points:
    """rsl_rl's VecEnv: points that should move to 0. It reuses its tensors, as simulators do."""

    num_actions, max_episode_length, device, cfg = 1, 10, "cpu", {}
    made = 0

    def __init__(self, num_envs, keeps_last=False, breaks_at=None):
        self.num_envs, self.keeps_last, self.breaks_at = num_envs, keeps_last, breaks_at
        self.place, self.total = 2 * torch.rand(num_envs, 1) - 1, 0
        self.episode_length_buf = torch.zeros(num_envs)
        self.gain = 0.5
        Points.made += 1

    def get_observations(self):
        return {"policy": self.place, "critic": self.episode_length_buf[:, None]}

    def step(self, actions):
        self.place += self.gain * actions.clamp(-1, 1)
        self.episode_length_buf += 1
        self.total += 1
        reward, done = -self.place[:, 0].abs(), self.episode_length_buf == 10
        extras = {"time_outs": done, "cost": torch.ones(self.num_envs), "log": {"/gain": self.gain}}
        if self.keeps_last:
            extras["final_obs"] = {
                name: rows.clone() for name, rows in self.get_observations().items()
            }
        if self.total == self.breaks_at:
            reward[1] = torch.nan
        self.place.copy_(
            torch.where(done[:, None], 2 * torch.rand_like(self.place) - 1, self.place)
        )
        self.episode_length_buf *= ~done
        return self.get_observations(), reward, done.long(), extras

    def state_dict(self):
        return {"place": self.place, "lengths": self.episode_length_buf}

    def load_state_dict(self, state):
        self.place.copy_(state["place"])
        self.episode_length_buf.copy_(state["lengths"])


class Forwarding:
    """A wrapper as simulators write them. Every other step logs NaN, for a mean over nothing."""

    def __init__(self, num_envs, link="env", instant=False):
        self.link, self.instant = link, instant
        setattr(self, link, Points(num_envs))

    def __getattr__(self, name):
        return getattr(vars(self)[self.link], name)

    def step(self, actions):
        *rest, done, extras = vars(self)[self.link].step(actions)
        extras["log"] |= {"odd": torch.tensor(3.0 if self.total % 2 else torch.nan), "no": np.nan}
        extras["time_outs"] = done = done.bool() | self.instant
        return *rest, done, extras


class Windy(gym.Env):
    """Stay at 0 in a wind that is constant for an episode. Only its effect shows in `place`."""

    observation_space = spaces.Dict(place=spaces.Box(-99, 99, (1,)), wind=spaces.Box(-9, 9, (1,)))
    action_space = spaces.Box(-1, 1, (1,))

    def __init__(self, strength=0.8):
        self.strength, self.mass, self.masses, self.legs = strength, 1.0, np.ones(2), 2

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.time = 0.0, 0
        self.wind = self.strength * self.np_random.uniform(-1, 1)
        return self._obs(), {}

    def _obs(self):
        return {"place": np.float32([self.place]), "wind": np.float32([self.wind])}

    def step(self, action):
        self.place, self.time = self.place + (self.wind + action[0]) / self.mass, self.time + 1
        return self._obs(), 1 - abs(self.place), False, self.time == 20, {"mass": self.mass}


class Sharing(Windy):
    gains, motor = np.ones(2), SimpleNamespace(gain=1.0)


class Corridor(gym.Env):
    """Only the goal pays, `distance` steps to the right, and a wrong step ends the episode."""

    observation_space, action_space = spaces.Box(0, 99, (1,)), spaces.Discrete(3)
    distance = 12

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.left = self.distance
        return np.float32([self.left]), {}

    def step(self, action):
        self.left -= int(action == 2)
        is_there = self.left == 0
        return (
            np.float32([self.left]),
            float(is_there),
            is_there or action != 2,
            False,
            {"is_success": is_there},
        )


def mirror(obs, action):
    return {name: -rows for name, rows in obs.items()}, -action


def lopsided(obs, action):
    return obs, action + 1


class Line(gym.Env):
    """A goal environment that ends at its goal. `toll` is paid through `info`, from step `after`."""

    action_space = spaces.Box(np.float32([-1, -3]), np.float32([2, 3]))
    observation_space = spaces.Dict(
        achieved_goal=spaces.Box(-9, 9, (1,)), desired_goal=spaces.Box(-9, 9, (1,))
    )

    def __init__(self, toll=0, after=0, strict=False, cost=1):
        self.toll, self.after, self.strict, self.cost, self.total = toll, after, strict, cost, 0

    def observe(self):
        return {"achieved_goal": np.float32([self.place]), "desired_goal": np.float32([3])}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = 0
        return self.observe(), {}

    def compute_reward(self, achieved, desired, info):
        toll = info["toll"] if self.strict else info.get("toll", 0)
        return -self.cost * float(achieved[0] != desired[0]) - toll

    def step(self, action):
        self.place, self.total = self.place + 1, self.total + 1
        obs, info = self.observe(), {"toll": self.toll * (self.total > self.after)}
        return obs, self.compute_reward(*obs.values(), info), self.place == 3, False, info
