"""A PettingZoo parallel environment as one Gymnasium environment. `agents.py` has the layout."""

import importlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from manyhead.envs.agents import ACTING, CUT_SHORT, GONE, TEAM, blank, own_mask
from manyhead.envs.spec import MASK, Spec
from manyhead.errors import EnvError, SettingError
from manyhead.extras import MODULES, require_extra


def find_member(env_id: str, default: str) -> Any:
    """`name` of `package.module:name`, or else the module's `default`. None if it has none."""
    module_name, _, name = env_id.partition(":")
    if module_name.split(".")[0] in MODULES["teams"]:
        require_extra("teams")
    try:
        return getattr(importlib.import_module(module_name), name or default, None)
    except ImportError as error:
        raise SettingError(f"env.id={env_id}: {error}. Install it, or correct the id.") from None


def find_parallel_env(env_id: str) -> Callable[..., Any]:
    """`parallel_env` of `package.module`, or the ParallelEnv subclass `package.module:Class`."""
    found, name = find_member(env_id, "parallel_env"), env_id.partition(":")[2]
    is_parallel = any(cls.__name__ == "ParallelEnv" for cls in getattr(found, "__mro__", ()))
    if found is None or not (is_parallel or name in ("", "parallel_env")):
        raise SettingError(
            f"env.id={env_id} must be a module with `parallel_env`, or module:Class for a "
            "subclass of ParallelEnv. For a turn-based game, use env=pettingzoo_turns with "
            "algo=alpha_star or algo=alpha_zero."
        )
    return found


class TeamEnv(gym.Env):
    """The reward is the sum of the agents', and an episode lasts until the last one has left."""

    def __init__(self, env_id: str, global_state: bool, /, **kwargs: Any) -> None:
        try:
            self.env = env = find_parallel_env(env_id)(**kwargs)
        except AssertionError as error:  # PettingZoo's way of refusing a conversion
            if "is_parallelizable" not in str(error):
                raise
            raise SettingError(
                f"env.id={env_id} is turn-based. Use env=pettingzoo_turns."
            ) from None
        self.metadata, self.render_mode = getattr(env, "metadata", {}), kwargs.get("render_mode")
        self.agents = {str(agent): agent for agent in sorted(env.possible_agents, key=str)}
        if len(self.agents.keys() - {MASK, TEAM}) < len(env.possible_agents):
            raise SettingError(f"Agents need distinct names other than '{MASK}' and '{TEAM}'.")
        observations, infos = env.reset(seed=0)  # only an episode shows masks that come in infos
        actions = {name: env.action_space(agent) for name, agent in self.agents.items()}
        own = {name: _unmasked(env.observation_space(a)) for name, a in self.agents.items()}
        specs = {name: Spec.of(own[name], actions[name]) for name in self.agents}
        self.blanks = {name: blank(spec.observations) for name, spec in specs.items()}
        has_masks = any(_mask(a, observations, infos) is not None for a in self.agents.values())
        self.free = {  # the masks of agents that give none
            name: np.ones(sum(spec.choices), np.int8)
            for name, spec in specs.items()
            if has_masks and spec.choices
        }
        hidden = {
            "status": spaces.MultiDiscrete([3] * len(self.agents)),
            "rewards": spaces.Box(-np.inf, np.inf, (len(self.agents),)),
            **(_state_space(env) if global_state else {}),
        }
        self.has_state = "state" in hidden
        self.state: Any = env.state() if self.has_state else None
        if self.free:
            own[MASK] = spaces.Dict({k: spaces.MultiBinary(len(v)) for k, v in self.free.items()})
        self.observation_space = spaces.Dict(own | {TEAM: spaces.Dict(hidden)})
        self.action_space = spaces.Dict(actions)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        observations, infos = self.env.reset(seed=seed, options=options)
        self.totals = np.zeros(len(self.agents))
        return self._observe(observations, infos, np.zeros_like(self.totals), set()), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        moves = {agent: action[str(agent)] for agent in self.env.agents}
        observations, paid, terminated, truncated, infos = self.env.step(moves)
        cut = {agent for agent, is_cut in truncated.items() if is_cut and not terminated.get(agent)}
        rewards = np.array([paid.get(agent, 0) for agent in self.agents.values()], float)
        self.totals += rewards
        info: dict[str, Any] = {}
        if is_over := not self.env.agents:
            info = {str(agent): each for agent, each in infos.items()}
            info["return"] = dict(zip(self.agents, self.totals.tolist(), strict=True))
        obs = self._observe(observations, infos, rewards, cut)
        return obs, float(rewards.sum()), is_over and not cut, is_over and bool(cut), info

    def _observe(self, observations: Any, infos: Any, rewards: np.ndarray, cut: set[Any]) -> Any:
        obs, statuses, masks = dict(self.blanks), [], dict(self.free)
        for name, agent in self.agents.items():
            is_acting = agent in self.env.agents
            is_cut = agent in cut and agent in observations
            statuses.append(ACTING if is_acting else CUT_SHORT if is_cut else GONE)
            if not (is_acting or is_cut):
                continue
            if agent not in observations:
                raise EnvError(f"'{name}' is among the agents, but has no observation.")
            obs[name], mask = observations[agent], _mask(agent, observations, infos)
            if name in masks and mask is not None and (is_acting or np.any(mask)):
                masks[name] = np.ravel(mask)
            elif is_acting and not masks and mask is not None and not np.all(mask):
                raise EnvError(
                    f"'{name}' has an {MASK} now, but reset() gave none, so it would be ignored. "
                    "Give the masks in reset() too."
                )
        obs[TEAM] = {"status": np.array(statuses), "rewards": rewards.astype(np.float32)}
        if self.has_state:
            obs[TEAM]["state"] = self._state()
        return obs | {MASK: masks} if masks else obs

    def _state(self) -> Any:
        """Some, such as multiwalker, have no state once an agent has left. The last one stands."""
        if len(self.env.agents) == len(self.agents):
            self.state = self.env.state()
        else:
            with suppress(Exception):
                if np.shape(state := self.env.state()) == np.shape(self.state):
                    self.state = state
        return self.state

    def render(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()


def _unmasked(space: spaces.Space) -> spaces.Space:
    if not isinstance(space, spaces.Dict):
        return space
    return spaces.Dict({key: part for key, part in space.items() if key != MASK})


def _mask(agent: Any, observations: Any, infos: Any) -> Any:
    mask = own_mask(observations.get(agent))
    return infos.get(agent, {}).get(MASK) if mask is None else mask


def _state_space(env: Any) -> dict[str, spaces.Space]:
    with suppress(NotImplementedError, TypeError):  # it has no state, or `state` is no method
        guess = spaces.Box(-np.inf, np.inf, np.shape(env.state()))
        declared = getattr(env, "state_space", guess)
        is_wrong = isinstance(declared, spaces.Box) and declared.shape != guess.shape
        return {"state": guess if is_wrong else declared}
    return {}
