"""Atari games through ale-py's vector environment, with its standard preprocessing."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from manyhead.envs.backends.backend import Backend, NotRestorable, Outcome, episode_seed
from manyhead.envs.env import Env
from manyhead.envs.factory import construct
from manyhead.envs.make import EnvMaker
from manyhead.envs.spec import Arrays
from manyhead.errors import SettingError, did_you_mean
from manyhead.extras import require_extra
from manyhead.ranges import Count

# Ours to decide: the boundary clips rewards, and lives are counted here.
FIXED = {"reward_clipping": False, "episodic_life": False, "life_loss_info": False}


@dataclass(frozen=True, kw_only=True)
class AtariMaker(EnvMaker):
    """`id` is the name of a ROM, and `kwargs` go to `ale_py.vector_env.AtariVectorEnv`."""

    life_loss: bool = True  # in training, a lost life counts as the end
    threads: Count = 1

    def for_video(self) -> Env:
        return self.for_evaluation(1)

    def make_backend(self, count: int, training: bool) -> Backend:
        require_extra("atari")
        import ale_py
        from ale_py.vector_env import AtariVectorEnv

        self.require_unset("atari", "randomize", "ignored")
        if self.wrappers or self.workers:
            raise SettingError("Atari takes no env.wrappers or env.workers; env.threads steps it.")
        if self.id not in (games := ale_py.roms.get_all_rom_ids()):
            raise SettingError(f"env.id={self.id}: no such game. {did_you_mean(self.id, games)}")
        for key in self.kwargs.keys() & {*FIXED, "stack_num", "autoreset_mode", "batch_size"}:
            raise SettingError(
                f"env.kwargs.{key}: use env.reward_clip, env.life_loss or env.stacked_frames."
            )
        ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
        options = FIXED | {"stack_num": self.stacked_frames, "num_threads": self.threads}
        env = construct("env.kwargs", AtariVectorEnv, self.id, count, **options | self.kwargs)
        return Atari(env, self.life_loss and training)


class Atari(Backend):
    """Each game has its own seed, so that seed and the actions since restore it.

    A lost life may count as terminal for learning, but only a whole game is an episode.
    """

    fps = 15

    def __init__(self, env: Any, life_loss: bool) -> None:
        self.env, self.life_loss, self.count = env, life_loss, env.num_envs
        self.observation_space = env.single_observation_space
        self.action_space = env.single_action_space

    def reset(self, seed: int) -> Arrays:
        self.seed, self.games = seed, [0] * self.count
        self.actions: list[list[int]] = [[] for _ in range(self.count)]
        return self._begin(np.ones(self.count, bool))

    def _begin(self, copies: np.ndarray) -> Arrays:
        seeds = [episode_seed(self.seed, i, self.games[i]) for i in np.flatnonzero(copies).tolist()]
        frames, info = self.env.reset(seed=np.array(seeds), options={"reset_mask": copies})
        self.frames, self.lives = frames.copy(), info["lives"].copy()
        return {"obs": self.frames}

    def _advance(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        frames, reward, terminated, truncated, info = self.env.step(actions)
        self.frames, self.lives = frames.copy(), info["lives"].copy()
        return reward.astype(float), terminated.copy(), truncated.copy()

    def step(self, actions: Arrays) -> Outcome:
        lives = self.lives
        reward, terminated, truncated = self._advance(actions["action"])
        obs = next_obs = {"obs": self.frames}
        over, lost_life = terminated | truncated, self.life_loss & (self.lives < lives)
        for copy, action in enumerate(actions["action"].tolist()):
            self.actions[copy].append(action)
        ended = np.flatnonzero(over).tolist()
        for copy in ended:
            self.games[copy] += 1
            self.actions[copy] = []
        if ended:
            obs = self._begin(over)
        valid, infos = np.ones(self.count, bool), {copy: dict[str, float]() for copy in ended}
        return Outcome(next_obs, reward, terminated | lost_life, truncated, valid, obs, infos)

    def state_dict(self) -> dict[str, Any]:
        actions = [np.array(played, np.uint8) for played in self.actions]
        return {
            "seed": self.seed,
            "games": list(self.games),
            "actions": actions,
            "frames": self.frames,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """The copies step together, so each one's game starts as late as lets all end at once."""
        self.reset(state["seed"])
        self.games = list(state["games"])
        self.actions = [played.tolist() for played in state["actions"]]
        lengths = np.array([len(played) for played in self.actions])
        for left in range(lengths.max(), -1, -1):
            if (lengths == left).any():
                self._begin(lengths == left)
            if left:
                self._advance(np.array([a[-left] if left <= len(a) else 0 for a in self.actions]))
        if not np.array_equal(self.frames, state["frames"]):
            raise NotRestorable("the same seed and actions led to another screen")

    def render(self) -> np.ndarray:
        """The screen as the agent sees it, enlarged: the vector environment gives no other."""
        return np.dstack([self.frames[0, -1].repeat(4, 0).repeat(4, 1)] * 3)

    def close(self) -> None:
        self.env.close()
