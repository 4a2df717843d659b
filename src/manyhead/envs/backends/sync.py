"""Ordinary Gymnasium environments, stepped one after another in this process."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from typing import Any

import gymnasium as gym
import numpy as np

from manyhead.envs.backends import contract, own_state
from manyhead.envs.backends.backend import (
    Backend,
    NotRestorable,
    Outcome,
    called,
    episode_seed,
    numbers_in,
    read_field,
)
from manyhead.envs.backends.info import add_numbers, signals_in
from manyhead.envs.backends.own_state import load_own, save_own
from manyhead.envs.spec import Arrays, Spec, nest
from manyhead.errors import EnvError, SettingError, did_you_mean

LONGEST_REPLAY = 100_000  # steps of one episode that are kept for restoring it


class SyncBackend(Backend):
    """A synchronous vector environment: the copies from `offset` to `offset + count - 1`.

    Every episode has its own seed, so its seed and the actions since restore any deterministic
    simulator, also one such as MuJoCo that loses its state when pickled. An environment with
    `state_dict` and `load_state_dict` methods is asked instead.
    """

    def __init__(self, make: Callable[[], gym.Env], count: int, offset: int = 0) -> None:
        self.envs = contract.distinct_copies(make, count)
        self.count, self.offset = count, offset
        self.observation_space = self.envs[0].observation_space
        self.action_space = self.envs[0].action_space
        self.spec = Spec.of(self.observation_space, self.action_space)
        self.all_valid = np.ones(count, bool)
        self.fps = self.envs[0].metadata.get("render_fps", self.fps)
        self.episode_limit = self.offered("_max_episode_steps")  # of Gymnasium's TimeLimit
        # As in `sample()`, only a Discrete value is a scalar and not an array.
        self.action_kinds = [(f, bool(f.shape) or f.kind == "box") for f in self.spec.actions]
        self.signals: Sequence[str] = ()
        # What `set` did to each copy: before its episode began, and at which step of the episode.
        self.set_before: list[dict[str, Any]] = [{} for _ in range(count)]
        self.set_during: list[list[tuple[int, str, Any]]] = [[] for _ in range(count)]
        self.saves_itself = hasattr(self.envs[0].unwrapped, "load_state_dict")
        self.lengths = [0] * count
        self.wrappers = [own_state.stateful_wrappers(env) for env in self.envs]
        self.wrappers_before: list[list[Any]] = [[] for _ in range(count)]  # the episode's reset

    def reset(self, seed: int) -> Arrays:
        self.seed = seed
        self.episodes = [0] * self.count
        self.lengths = [0] * self.count
        self.rewards = [0.0] * self.count
        self.sums: list[dict[str, float]] = [{} for _ in range(self.count)]
        self.history: deque[Arrays] = deque(maxlen=LONGEST_REPLAY)
        self.obs = self._empty()
        for copy in range(self.count):
            self._begin(copy, self.obs)
        return self.obs

    def step(self, actions: Arrays) -> Outcome:
        next_obs = self._empty()
        rewards, terminals, time_outs, infos = [], [], [], {}
        sums, signals = {}, []
        for copy in range(self.count):
            reward, terminated, truncated, info = self._advance(copy, actions, next_obs)
            rewards.append(reward)
            terminals.append(terminated)
            time_outs.append(truncated)
            if terminated or truncated:
                infos[copy], sums[copy] = numbers_in(info), numbers_in(self.sums[copy])
            if self.signals:
                signals.append(signals_in(info, self.signals))
        self.history.append(actions)
        self.obs = next_obs
        if infos:
            self.obs = {name: array.copy() for name, array in next_obs.items()}
            for copy in infos:
                self.episodes[copy] += 1
                self._begin(copy, self.obs)
            for _ in range(len(self.history) - max(self.lengths)):
                self.history.popleft()
        flags = np.array(terminals, bool), np.array(time_outs, bool), self.all_valid
        columns = dict(zip(self.signals, np.array(signals).T, strict=True)) if signals else {}
        return Outcome(next_obs, np.array(rewards, float), *flags, self.obs, infos, sums, columns)

    def _empty(self) -> Arrays:
        return {
            field.name: np.empty((self.count, *field.shape), field.storage)
            for field in self.spec.observations
        }

    def _begin(self, copy: int, obs: Arrays) -> None:
        seed = episode_seed(self.seed, self.offset + copy, self.episodes[copy])
        if self.wrappers[copy] and not self.saves_itself:
            self.wrappers_before[copy] = own_state.save_wrappers(self.wrappers[copy])
        observation = contract.seeded_reset(self.envs[copy], seed)
        self.lengths[copy], self.rewards[copy], self.sums[copy] = 0, 0.0, {}
        if during := self.set_during[copy]:
            self.set_before[copy] |= {name: value for _, name, value in during}
            during.clear()
        try:
            self._write(copy, observation, obs)
        except EnvError as error:
            raise self._located(copy, error) from None

    def _advance(self, copy: int, actions: Arrays, obs: Arrays) -> tuple[float, bool, bool, Any]:
        # Copies, because the environment may change its argument and the history must not.
        own = {
            f.name: actions[f.name][copy, ...].copy() if is_array else actions[f.name][copy]
            for f, is_array in self.action_kinds
        }
        result = self.envs[copy].step(nest(self.spec.actions, own))
        self.lengths[copy] += 1
        try:
            observation, reward, terminated, truncated, info = contract.five_values(result)
            if type(reward) not in contract.PLAIN_REWARDS:
                reward = contract.rewards_of(reward, 1)[0]
            if not {type(terminated), type(truncated)} <= contract.PLAIN_FLAGS:
                terminated = contract.flags_of(terminated, "terminated", 1)[0]
                truncated = contract.flags_of(truncated, "truncated", 1)[0]
            self._write(copy, observation, obs)
        except EnvError as error:
            raise self._located(copy, error) from None
        self.rewards[copy] += (reward := float(reward))
        if info:
            add_numbers(self.sums[copy], info)
        return reward, terminated, truncated, info

    def _write(self, copy: int, observation: Any, obs: Arrays) -> None:
        """Copy at once: the environment may reuse its array, above all in `reset`."""
        for field in self.spec.observations:
            obs[field.name][copy] = read_field(field, observation)

    def _located(self, copy: int, error: EnvError) -> EnvError:
        where = f"Copy {self.offset + copy}, step {self.lengths[copy]} of its episode"
        return EnvError(f"{where}: {error}.")

    def state_dict(self) -> list[dict[str, Any]]:
        """One entry a copy, so that a run can resume with another number of workers."""
        history = {
            field.name: np.array([actions[field.name] for actions in self.history])
            for field in self.spec.actions
        }
        states = []
        for copy, length in enumerate(self.lengths):
            state = {
                "seed": self.seed,
                "episode": self.episodes[copy],
                "length": length,
                "reward": self.rewards[copy],
                "obs": {name: np.array(array[copy]) for name, array in self.obs.items()},
                "sums": numbers_in(self.sums[copy]),
                "set_before": dict(self.set_before[copy]),
                "set_during": list(self.set_during[copy]),
                "wrappers_before": self.wrappers_before[copy],
                "fingerprints": self._fingerprints(copy),
            }
            if self.saves_itself:
                state["own"] = save_own(self.envs[copy])
            elif 0 < length <= LONGEST_REPLAY:
                state["actions"] = {name: a[-length:, copy] for name, a in history.items()}
            states.append(state)
        return states

    def _fingerprints(self, copy: int) -> dict[str, int]:
        """Of what nothing saves. An environment with `state_dict` answers for itself."""
        found, own = own_state.fingerprints(self.envs[copy]), self.envs[copy].unwrapped
        saved = [*self.wrappers[copy], *[own] * self.saves_itself]
        prefixes = tuple(f"{type(layer).__name__}." for layer in saved)
        return {name: value for name, value in found.items() if not name.startswith(prefixes)}

    def load_state_dict(self, state: list[dict[str, Any]]) -> str | None:
        self.reset(state[0]["seed"])
        if self.saves_itself != ("own" in state[0]):
            raise NotRestorable("it has gained or lost its load_state_dict method")
        if not self.saves_itself:
            self._rebuild_history(state)
        for copy, saved in enumerate(state):
            self.episodes[copy] = saved["episode"]
            for name, value in saved.get("set_before", {}).items():
                self._set_copy(copy, name, value)
            own_state.load_wrappers(self.wrappers[copy], saved.get("wrappers_before", []))
            self._begin(copy, self.obs)
            if self.saves_itself:
                for step, name, value in saved.get("set_during", []):
                    self.lengths[copy] = step
                    self._set_copy(copy, name, value)
                self.sums[copy] = saved.get("sums", {})
                load_own(self.envs[copy], saved["own"])
                self.lengths[copy], self.rewards[copy] = saved["length"], saved["reward"]
                for name, value in saved["obs"].items():
                    self.obs[name][copy] = value
            else:
                self._replay(copy, saved)
        for copy, saved in enumerate(state):
            now = self._fingerprints(copy)
            for name, value in saved.get("fingerprints", {}).items():
                if now.get(name, value) != value:
                    return name
        return None

    def _rebuild_history(self, state: list[dict[str, Any]]) -> None:
        longest = max(saved["length"] for saved in state)
        if longest > LONGEST_REPLAY:
            raise NotRestorable(f"an episode is longer than {LONGEST_REPLAY:,} steps")
        table = {
            field.name: np.zeros((longest, self.count, *field.shape), field.dtype)
            for field in self.spec.actions
        }
        for copy, saved in enumerate(state):
            for name, actions in saved.get("actions", {}).items():
                table[name][-len(actions) :, copy] = actions
        self.history.extend({name: a[t] for name, a in table.items()} for t in range(longest))

    def _replay(self, copy: int, saved: dict[str, Any]) -> None:
        changes = deque(saved.get("set_during", []))

        def repeat_changes() -> None:
            while changes and changes[0][0] == self.lengths[copy]:
                self._set_copy(copy, *changes.popleft()[1:])

        repeat_changes()
        for actions in list(self.history)[len(self.history) - saved["length"] :]:
            _, terminated, truncated, _ = self._advance(copy, actions, self.obs)
            if terminated or truncated:
                raise NotRestorable("replaying its episode ended it early")
            repeat_changes()
        same = all(np.array_equal(self.obs[name][copy], old) for name, old in saved["obs"].items())
        if not same or self.rewards[copy] != saved["reward"]:
            raise NotRestorable("the same seed and actions led to another state")

    def set_tasks(self, seeds: Sequence[int]) -> None:
        if not (self.offered("sample_task") and self.offered("set_task")):
            raise SettingError(
                "The environment offers no tasks: it needs sample_task(generator) and "
                "set_task(task). env=point_goal and env=pendulum_mass are examples."
            )
        for env, seed in zip(self.envs, seeds, strict=True):
            task = env.get_wrapper_attr("sample_task")(np.random.default_rng(seed))
            env.get_wrapper_attr("set_task")(task)

    def watch(self, names: Sequence[str]) -> None:
        self.signals = names

    def call(self, name: str, arguments: Sequence[Any], options: Mapping[str, Any]) -> list[Any]:
        self._require_attribute(name)
        return [called(env.get_wrapper_attr(name), arguments, options) for env in self.envs]

    def set(self, name: str, value: Any) -> None:
        self._require_attribute(name)
        for copy in range(self.count):
            self._set_copy(copy, name, value)

    def _set_copy(self, copy: int, name: str, value: Any) -> None:
        self.envs[copy].set_wrapper_attr(name, deepcopy(value), force=False)
        self.set_during[copy].append((self.lengths[copy], name, value))

    def _require_attribute(self, name: str) -> None:
        if not self.envs[0].has_wrapper_attr(name):
            hint = did_you_mean(
                name, [key for key in vars(self.envs[0].unwrapped) if key[0] != "_"]
            )
            raise SettingError(f"The environment has no attribute '{name}'. {hint}")

    def offered(self, name: str) -> Any:
        env = self.envs[0]
        return env.get_wrapper_attr(name) if env.has_wrapper_attr(name) else None

    def render(self) -> Any:
        with suppress(NotImplementedError):
            return self.envs[0].render()
        return None

    def close(self) -> None:
        for env in self.envs:
            env.close()
