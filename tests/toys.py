"""Tiny environments with known answers."""

import multiprocessing
import os
import sys
import time
from contextlib import suppress
from copy import deepcopy
from pathlib import Path

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from manyhead.envs.toy.slate import Slates

IMAGE = spaces.Box(0, 255, (16, 16, 3), np.uint8)
OBSERVATIONS = {
    "vector": spaces.Box(-1, 1, (3,)),
    "float64": spaces.Box(-1, 1, (2, 2), np.float64),
    "discrete": spaces.Discrete(3, start=5),
    "multi_discrete": spaces.MultiDiscrete([2, 3], start=[-1, 4]),
    "image": IMAGE,
    "grey": spaces.Box(0, 255, (40, 40), np.uint8),
    "float_image": spaces.Box(0, 1, (1, 64, 64)),
    "cube": spaces.Box(0, 255, (8, 8, 8), np.uint8),
    "dict": spaces.Dict({"z": spaces.Box(-1, 1, (2,), np.float64), "image": IMAGE}),
    "twins": spaces.Dict([("z", spaces.Box(5, 9, (2,))), ("a", spaces.Box(-1, 1, (2,)))]),
    "tuple": spaces.Tuple([spaces.Discrete(2), spaces.Box(-1, 1, ())]),
    "text": spaces.Text(5),
}
ACTIONS = {
    "box": spaces.Box(np.array([10, -0.01]), np.array([12, 0.03]), dtype=np.float64),
    "wide": spaces.Box(2, 6, (1,)),
    "unbounded": spaces.Box(-1, np.inf, (1,)),
    "huge": spaces.Box(np.finfo(np.float32).min, np.finfo(np.float32).max, (1,)),
    "discrete": spaces.Discrete(3, start=5),
    "multi_discrete": spaces.MultiDiscrete([2, 3], start=[1, -1]),
    "multi_binary": spaces.MultiBinary(3),
    "mixed": spaces.Dict({"gear": spaces.Discrete(3, start=1), "push": spaces.Box(0, 5, (2,))}),
}


class Spaces(gym.Env):
    """Random observations of any space; refuses an action outside its own."""

    def __init__(self, obs="vector", action="discrete"):
        self.observation_space, self.action_space = (
            deepcopy(OBSERVATIONS[obs]),
            (spaces.Discrete(action) if isinstance(action, int) else ACTIONS[action]),
        )

    def reset(self, *, seed=None, options=None):
        self.observation_space.seed(seed)
        self.time = 0
        return self.observation_space.sample(), {}

    def step(self, action):
        assert self.action_space.contains(action), action
        self.time += 1
        return self.observation_space.sample(), 1.0, self.time == 7, False, {}


class Offering(Spaces):
    """As Spaces, with tasks, and perhaps a mask that allows everything."""

    def __init__(self, obs, action):
        super().__init__("vector" if obs == "masked" else obs, action)
        if obs == "masked":
            ones = spaces.Box(1, 1, (3,), np.int8)
            self.observation_space = spaces.Dict(x=self.observation_space, action_mask=ones)

    def sample_task(self, generator):
        return 0

    def set_task(self, task):
        pass


class Counter(gym.Env):
    """Shows its step, or 1 if `constant`, in one array that it changes in place."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}

    def __init__(
        self, length=5, end="truncated", reward=1.0, constant=False, action="wide", render_mode=None
    ):
        self.length, self.end, self.reward, self.constant = length, end, reward, constant
        self.observation_space, self.action_space = spaces.Box(0, 1e6, (1,)), ACTIONS[action]
        self.array, self.render_mode = np.zeros(1, np.float32), render_mode

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time = 0
        self.array[:] = self.constant
        return self.array, {}

    def step(self, action):
        self.time += 1
        self.array += not self.constant
        ends = self.time == self.length
        flags = ends and self.end != "truncated", ends and self.end != "terminated"
        return self.array, self.reward, *flags, {"is_success": ends, "note": "text"}

    def render(self):
        return np.full((32, 32, 3), 20 * self.time % 256, np.uint8)


class Breaking(Counter):
    """The copy made as number `copy` goes wrong at its step `at`."""

    made = 0

    def __init__(self, how, at=37, copy=None):
        super().__init__()
        self.how, self.at, self.total = how, at, 0
        self.breaks = copy in (None, Breaking.made)
        Breaking.made += 1

    def step(self, action):
        obs, reward, *rest = super().step(action)
        self.total += 1
        if self.breaks and self.total == self.at:
            if self.how == "raise":
                raise RuntimeError("the gearbox broke")
            if self.how == "exit":
                os._exit(3)
            if self.how == "hang":
                time.sleep(1000)
            obs = {"obs": obs * np.nan, "shape": np.zeros(2)}.get(self.how, obs)
            reward = np.inf if self.how == "reward" else reward
        return obs, reward, *rest


class BreakingAway(Breaking):
    """Raises, but only in a child process."""

    def __init__(self):
        super().__init__(
            "raise" if multiprocessing.current_process().name.startswith("Spawn") else "fine", at=20
        )


class Saboteur(Breaking):
    """Whichever copy first finds a file in the folder `orders` goes wrong as its name says."""

    def __init__(self, orders):
        super().__init__("fine")
        self.orders = Path(orders)

    def step(self, action):
        for order in self.orders.iterdir():
            with suppress(FileNotFoundError):
                order.unlink()
                self.how, self.at = order.name, self.total + 1
        return super().step(action)


class Unrepeatable(Counter):
    def step(self, action):
        obs, *rest = super().step(action)
        return obs + np.random.default_rng().random(dtype=np.float32), *rest


class SelfSaving(Counter):
    """Its position outlives a reset, so only its own state_dict can restore it."""

    position = 0.0

    def step(self, action):
        obs, *rest = super().step(action)
        self.position += float(action[0])
        return obs + np.float32(self.position), *rest

    def state_dict(self):
        return {"position": np.float64(self.position), "time": self.time, "array": self.array}

    def load_state_dict(self, state):
        vars(self).update(state)


class Masked(gym.Env):
    """Only `legal` of the actions are allowed at each step, and none after the last."""

    def __init__(self, actions=2000, legal=1):
        self.legal, self.action_space = legal, spaces.Discrete(actions)
        self.observation_space = spaces.Dict(
            {"x": spaces.Box(0, 9, (1,)), "action_mask": spaces.MultiBinary(actions)}
        )

    def _obs(self, legal):
        self.mask = np.zeros(self.action_space.n, np.int8)
        self.mask[self.np_random.choice(len(self.mask), legal, replace=False)] = 1
        return {"x": np.array([self.time], np.float32), "action_mask": self.mask}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time = 0
        return self._obs(self.legal), {}

    def step(self, action):
        assert self.mask[action], "illegal action"
        self.time += 1
        return self._obs(self.legal * (self.time < 5)), 1.0, self.time == 5, False, {}


class Aiming(gym.Env):
    """Name the observation, which lies far from 0, within odd bounds. The best return is 0."""

    def __init__(self, scale=1.0):
        self.scale = scale
        self.observation_space = spaces.Box(1000, 1002, (1,), np.float64)
        self.action_space = spaces.Box(10, 12, (1,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.target = self.np_random.uniform(0.2, 1.8, 1)
        return 1000 + self.target, {}

    def step(self, action):
        return (
            1000 + self.target,
            -self.scale * abs(action[0] - 10 - self.target[0]),
            True,
            False,
            {},
        )


class Gamble(gym.Env):
    """Action 0 pays a sure -0.5. Action 1 pays -10 one time in ten, and otherwise 1."""

    observation_space, action_space = spaces.Box(0, 1, (1,)), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.ones(1, np.float32), {}

    def step(self, action):
        reward = (-10.0 if self.np_random.random() < 0.1 else 1.0) if action else -0.5
        return np.ones(1, np.float32), reward, True, False, {}


class SmallStakes(gym.Env):
    """Action 0 pays a sure 0.15. Action 1 pays 1, or nothing 15 times in 100. All times `scale`."""

    observation_space, action_space = spaces.MultiBinary(1), spaces.Discrete(2)

    def __init__(self, scale=1.0):
        self.scale = scale

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.ones(1, np.int8), {}

    def step(self, action):
        reward = float(self.np_random.random() >= 0.15) if action else 0.15
        return np.ones(1, np.int8), self.scale * reward, True, False, {}


class Constant(Gamble):
    """One choice that pays 50 or 60, from an observation that never changes."""

    def step(self, action):
        return np.ones(1, np.float32), 50.0 + 10 * int(action), True, False, {}


class OrderedSlates(Slates):
    """Item i is always row i."""

    def _obs(self, click):
        obs = super()._obs(click)
        self.order = np.arange(len(self.items))
        return obs | {"items": self.items}


class Frames(gym.Env):
    """Stacks of four random frames; an episode starts with a whole stack of its own."""

    observation_space = spaces.Box(0, 255, (4, 6, 6), np.uint8)
    action_space = spaces.Discrete(2)

    def _frames(self, count):
        return self.np_random.integers(256, size=(count, 6, 6), dtype=np.uint8)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.stack = self._frames(4)
        return self.stack, {}

    def step(self, action):
        self.stack = np.concatenate([self.stack[1:], self._frames(1)])
        chance = self.np_random.random()
        return self.stack, chance, chance < 0.1, chance > 0.9, {}


class TorchCounters(gym.vector.VectorEnv):
    """Counts to 4 in torch tensors, and insists on getting them."""

    metadata = {"autoreset_mode": gym.vector.AutoresetMode.SAME_STEP}
    single_observation_space, single_action_space = spaces.Box(0, 9, (1,)), spaces.Box(-1, 1, (1,))

    def __init__(self, num_envs):
        self.num_envs = num_envs

    def reset(self, *, seed=None, options=None):
        import torch

        self.count = torch.zeros(self.num_envs, 1)
        return self.count, {}

    def step(self, action):
        reward = -action.square().sum(-1)
        self.count += 1
        done, info = self.count[:, 0] == 4, {"final_obs": self.count.clone()}
        self.count[done] = 0
        return self.count, reward, done, done & False, info


class Tally(gym.Env):
    """Adds up its actions, and saves itself."""

    observation_space, action_space = gym.spaces.Box(0, 9, (1,)), gym.spaces.Discrete(2, start=1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.total = np.zeros(1, np.float32)
        return self.total, {}

    def step(self, action):
        self.total += action
        return self.total, 0.0, self.total[0] > 6, False, {}

    def state_dict(self):
        return {"total": self.total}

    def load_state_dict(self, state):
        self.total = state["total"]


class Lock(gym.Env):
    """Pays 1 for the four right digits."""

    observation_space, action_space = gym.spaces.MultiDiscrete([5, 5]), gym.spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.dialled = self.right = 0
        return np.array([0, 0]), {}

    def step(self, action):
        self.right += action == (2, 0, 1, 2)[self.dialled]
        self.dialled += 1
        return (
            np.array([self.dialled, self.right]),
            float(self.right == 4),
            self.dialled == 4,
            False,
            {},
        )


class Cockpit(gym.Env):
    """A camera, dials and a gear."""

    observation_space = spaces.Dict(
        camera=spaces.Box(0, 255, (9, 12, 3), np.uint8),
        dials=spaces.Box(-9, 9, (2, 2)),
        gear=spaces.Discrete(3, start=1),
    )
    action_space = spaces.Box(0, 2, (2,))

    def reset(self, *, seed=None, options=None):
        self.observation_space.seed(seed)
        return self.observation_space.sample(), {}

    def step(self, action):
        return self.observation_space.sample(), float(action[0]), False, False, {}


class Priced(gym.Wrapper):
    """Pendulum, which tells a model-based algorithm another reward than it pays."""

    def __init__(self):
        super().__init__(gym.make("Pendulum-v1"))

    def reward_function(self, obs, action, next_obs):
        return action[:, 0]


class Toll(gym.Env):
    """Episodes of 5 steps. Action 1 pays `gain` and costs 1; success is never taking it."""

    observation_space, action_space = spaces.Box(0, 9, (1,)), spaces.Discrete(2)
    gain = 1.0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time = self.taken = 0
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.time, self.taken = self.time + 1, self.taken + int(action)
        info = {"cost": float(action), "clock": {"time": self.time}, "is_success": not self.taken}
        obs = np.array([self.time], np.float32)
        return obs, self.gain * float(action), self.time == 5, False, info

    def scaled_gain(self, factor):
        return self.gain * factor


class Tolls(gym.vector.SyncVectorEnv):
    def __init__(self, num_envs, mode="NextStep"):
        super().__init__([Toll] * num_envs, autoreset_mode=gym.vector.AutoresetMode(mode))


class Given(gym.Env):
    """Episodes of 5 steps. A test passes the spaces, and may change what `step` returns."""

    def __init__(self, obs=None, action=None, change=lambda result: result):
        self.observation_space = spaces.Box(-1, 1, (2,)) if obs is None else deepcopy(obs)
        self.action_space = spaces.Discrete(2) if action is None else action
        self.change, self.actions = change, []

    def reset(self, *, seed=None, options=None):
        self.observation_space.seed(seed)
        self.time = 0
        return self.observation_space.sample(), {}

    def step(self, action):
        self.time += 1
        self.actions.append(action)
        return self.change((self.observation_space.sample(), 1.0, self.time == 5, False, {}))


def make_counter(length=5):
    return Counter(length)


class Wearing(Counter):
    """Its wear outlives a reset and lowers the reward, and nothing saves it."""

    def __init__(self):
        super().__init__(length=4)
        self.wear = 0

    def step(self, action):
        obs, _, *rest = super().step(action)
        self.wear += 1
        return obs, -float(self.wear), *rest


class Slippery(gym.Env):
    """One step that pays about 1. One episode in ten also loses `loss`."""

    observation_space = action_space = spaces.Box(-1, 1, (1,))

    def __init__(self, loss):
        self.loss = loss

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.zeros(1, np.float32), {}

    def step(self, action):
        draw = self.np_random.random()
        reward = 0.5 + draw - self.loss * (draw < 0.1)
        return np.zeros(1, np.float32), reward, True, False, {"cost": 1.0}


class Lethal(Toll):
    """With `how`, it ends its process at its 30th step."""

    def __init__(self, how="no"):
        self.how, self.total = how, 0

    def step(self, action):
        self.total += 1
        if self.total == 30 and self.how != "no":
            {"exit": sys.exit, "die": os._exit}[self.how](7)
        return super().step(action)


class Reach(Given):
    """Has goals, and a `compute_reward` that takes only one at a time."""

    def __init__(self):
        goal = spaces.Box(0, 1, (2,))
        super().__init__(spaces.Dict(achieved_goal=goal, desired_goal=goal), ACTIONS["wide"])

    def step(self, action):
        obs, _, *rest = super().step(action)
        return obs, self.compute_reward(obs["achieved_goal"], obs["desired_goal"], {}), *rest

    def compute_reward(self, achieved, desired, info):
        return -float(np.linalg.norm(achieved - desired))
