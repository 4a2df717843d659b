"""Any task of mjlab, for `env=rsl_rl env.id=mylab.mjlab_task:make`."""

from typing import Any


def make(num_envs: int, task: str = "Mjlab-Cartpole-Balance", device: str = "cpu") -> Any:
    from mjlab.envs import ManagerBasedRlEnv
    from mjlab.rl import RslRlVecEnvWrapper
    from mjlab.tasks.registry import load_env_cfg

    config = load_env_cfg(task)
    config.scene.num_envs = num_envs
    return RslRlVecEnvWrapper(ManagerBasedRlEnv(config, device))
