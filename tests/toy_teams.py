"""PettingZoo environments as users might write them."""

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv


class Relay(ParallelEnv):
    """`early` ends after two steps and `late` times out after four. Masks come in two ways."""

    metadata = {}
    possible_agents = ["late", "early"]

    def observation_space(self, agent):
        if agent == "late":
            return spaces.Discrete(5)
        return spaces.Dict(observation=spaces.Box(-9, 9, (2,)), action_mask=spaces.MultiBinary(2))

    def action_space(self, agent):
        return spaces.Discrete(3 if agent == "late" else 2)

    def reset(self, seed=None, options=None):
        self.agents, self.time = list(self.possible_agents), 0
        return self._seen()

    def _seen(self):
        early = {"observation": np.float32([1, self.time]), "action_mask": np.int8([1, 0])}
        obs = {"early": early, "late": self.time}
        return {a: obs[a] for a in self.agents}, {"late": {"action_mask": np.int8([0, 1, 1])}}

    def step(self, actions):
        assert sorted(actions) == sorted(self.agents)
        assert actions.get("early", 0) == 0 and actions["late"] != 0
        self.time += 1
        obs, infos = self._seen()
        rewards = {agent: 2 if agent == "late" else 1 for agent in self.agents}
        ended = {agent: agent == "early" and self.time == 2 for agent in self.agents}
        cut = dict.fromkeys(self.agents, self.time == 4)
        self.agents = [agent for agent in self.agents if not (ended[agent] or cut[agent])]
        return obs, rewards, ended, cut, infos


class Unmasked(Relay):
    """Its masks begin only after the reset, or never."""

    def __init__(self, ever=True):
        self.ever = ever

    def observation_space(self, agent):
        return spaces.Discrete(5)

    def _seen(self):
        infos = super()._seen()[1] if self.ever and self.time else {}
        return dict.fromkeys(self.agents, self.time), infos

    def step(self, actions):
        return super().step({agent: int(agent == "late") for agent in actions})


class Tug(ParallelEnv):
    """Zero-sum, so the team's reward says nothing."""

    metadata = {}
    possible_agents = ["left", "right"]

    def observation_space(self, agent):
        return spaces.Discrete(1)

    def action_space(self, agent):
        return spaces.Box(-1, 1, (1,))

    def reset(self, seed=None, options=None):
        self.agents = list(self.possible_agents)
        return dict.fromkeys(self.agents, 0), {}

    def step(self, actions):
        rope, self.agents = float(sum(actions.values())[0]), []
        obs, ended, cut = (dict.fromkeys(actions, value) for value in (0, True, False))
        return obs, {"left": -rope, "right": rope}, ended, cut, {}
