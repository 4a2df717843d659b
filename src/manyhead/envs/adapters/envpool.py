"""envpool's C++ simulators as a Gymnasium vector environment."""

from typing import Any

from gymnasium.vector import AutoresetMode, VectorEnv

from manyhead.errors import SettingError, did_you_mean
from manyhead.extras import require_extra


class EnvPool(VectorEnv):
    """A pool is seeded only when it is made, so a seeded reset makes a new one."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(self, task: str, num_envs: int, **options: Any) -> None:
        require_extra("envpool")
        import envpool

        if task not in (tasks := envpool.list_all_envs()):
            raise SettingError(
                f"env.id={task}: envpool has no such task. {did_you_mean(task, tasks)}"
            )
        self.num_envs, self.options = num_envs, {"num_threads": 1} | options
        self.make = lambda seed: envpool.make_gymnasium(
            task, num_envs=num_envs, seed=seed, **self.options
        )
        self.pool = self.make(0)
        self.single_observation_space = self.pool.observation_space
        self.single_action_space = self.pool.action_space

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        if seed is not None:
            self.pool.close()
            self.pool = self.make(seed)
        return self.pool.reset()[0], {}

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        return self.pool.step(actions)

    def close_extras(self, **_: Any) -> None:
        self.pool.close()
