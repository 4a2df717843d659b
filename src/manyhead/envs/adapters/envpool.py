"""envpool's C++ simulators as a Gymnasium vector environment."""

import ctypes
import sys
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from manyhead.errors import SettingError, did_you_mean
from manyhead.extras import require_extra

BOOKKEEPING = ("env_id", "players", "elapsed_step")  # of the pool, in every info


def _load_egl() -> None:
    """Before envpool: MuJoCo cannot use the renamed EGL of its wheel, and would end the process."""
    try:
        ctypes.CDLL("libEGL.so.1", ctypes.RTLD_GLOBAL)
    except OSError:
        raise SettingError(
            "envpool needs EGL to draw. On Debian, install libegl1 and libgl1-mesa-dri."
        ) from None


class EnvPool(VectorEnv):
    """A pool is seeded only when it is made, so a seeded reset makes a new one."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(self, task: str, num_envs: int, **options: Any) -> None:
        if options.get("render_mode") and sys.platform == "linux":
            _load_egl()
        require_extra("envpool")
        import envpool

        if task not in (tasks := envpool.list_all_envs()):
            raise SettingError(
                f"env.id={task}: envpool has no such task. {did_you_mean(task, tasks)}"
            )
        # By default envpool takes a thread for each core. Their number does not change the data.
        self.num_envs, self.options = num_envs, options
        self.make = lambda seed: envpool.make_gymnasium(
            task, num_envs=num_envs, seed=seed, **self.options
        )
        self.pool = self.make(0)
        self.single_observation_space = self.pool.observation_space
        self.single_action_space = self.pool.action_space
        if seconds := self.pool.config.get("ctrl_dt"):
            self.metadata = self.metadata | {"render_fps": 1 / seconds}

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        if seed is not None:
            self.pool.close()
            del self.pool  # before the next is made, because a robot's pool takes gigabytes
            self.pool = self.make(seed)
        return self.pool.reset()[0], {}

    def step(self, actions: Any) -> Any:
        *rest, info = self.pool.step(actions)
        return *rest, {key: value for key, value in info.items() if key not in BOOKKEEPING}

    def render(self) -> Any:
        return self.pool.render()

    @property
    def compute_reward(self) -> Any:
        """Of the tasks with a goal, such as Fetch. The others have none."""
        config = self.pool.config
        if "distance_threshold" not in config:
            return None

        def reward(achieved: Any, desired: Any, info: Any) -> Any:
            distance = np.linalg.norm(achieved - desired, axis=-1)
            is_dense = config["reward_type"] == "dense"
            return -distance if is_dense else -1.0 * (distance > config["distance_threshold"])

        return reward

    def close_extras(self, **_: Any) -> None:
        self.pool.close()
