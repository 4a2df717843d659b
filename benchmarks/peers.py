"""The other libraries. Each function sets one up, and returns a function that runs one stretch."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import gymnasium as gym
import numpy as np
import torch

from benchmarks import workloads
from benchmarks.tensor_pendulum import TensorPendulum
from benchmarks.workloads import BREAKOUT, WARMUP, Workload

Stretch = Callable[[], Any]


class Breakout(gym.Env):
    """As ours, with the minimal action set, but with channels first."""

    observation_space = gym.spaces.Box(0, 1, (4, 10, 10), np.uint8)
    action_space = gym.spaces.Discrete(3)

    def __init__(self) -> None:
        self.game = import_module("minatar").Environment("breakout")
        self.actions = self.game.minimal_action_set()

    def _obs(self) -> np.ndarray:
        return self.game.state().transpose(2, 0, 1).astype(np.uint8)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        self.game.reset()
        return self._obs(), {}

    def step(self, action: Any) -> Any:
        reward, terminated = self.game.act(self.actions[action])
        return self._obs(), reward, terminated, False, {}


class Filters(torch.nn.Sequential):
    """MinAtar's one convolution, as a features extractor of Stable-Baselines3."""

    features_dim = 16 * 8 * 8

    def __init__(self, space: gym.Space) -> None:
        super().__init__(torch.nn.Conv2d(4, 16, 3), torch.nn.ReLU(), torch.nn.Flatten())


def like_sb3(package: str, workload: Workload, device: str) -> Stretch:
    from stable_baselines3.common.vec_env import DummyVecEnv

    algo, policy = workload.algo, "MlpPolicy"
    make: Callable[[], gym.Env] = partial(gym.make, workload.env)
    shape: dict[str, Any] = {"net_arch": list(workload.hidden)}
    options: dict[str, Any] = {"n_steps": workload.steps_per_env, "n_epochs": workload.updates}
    if algo != "PPO":
        options = {"train_freq": workload.steps_per_env, "gradient_steps": workload.updates}
        options["learning_starts"] = WARMUP
    if algo == "DQN":  # ours asks its network at every step, so theirs mostly does too
        options["exploration_initial_eps"] = 0.05
        options["target_update_interval"] = workload.steps_per_env
    if workload.memory:
        algo, policy, shape["lstm_hidden_size"] = "RecurrentPPO", "MlpLstmPolicy", workload.memory
    if workload.env == BREAKOUT:
        make = Breakout
        shape |= {"features_extractor_class": Filters, "normalize_images": False}
    model = getattr(import_module(package), algo)(
        policy,
        DummyVecEnv([make] * workload.copies),
        batch_size=workload.batch_size,
        policy_kwargs=shape,
        device=device,
        seed=0,
        **options,
    )
    return partial(model.learn, workload.timed_steps, reset_num_timesteps=False)


def rejax(workload: Workload, device: str) -> Stretch:
    import jax
    from rejax import PPO

    agent = PPO.create(
        env=workload.env,
        num_envs=workload.copies,
        num_steps=workload.steps_per_env,
        num_epochs=workload.updates,
        num_minibatches=workload.minibatches,
        normalize_observations=True,
        agent_kwargs={"hidden_layer_sizes": workload.hidden, "activation": "tanh"},
    )
    iterations = workload.timed_steps // (workload.copies * workload.steps_per_env)
    iterate = jax.jit(
        partial(jax.lax.fori_loop, 0, iterations, lambda _, s: agent.train_iteration(s))
    )
    states = [agent.init_state(jax.random.PRNGKey(0))]
    return lambda: states.append(jax.block_until_ready(iterate(states.pop())))


def rsl_rl(workload: Workload, device: str) -> Stretch:
    from rsl_rl.runners import OnPolicyRunner
    from tensordict import TensorDict

    class Env(TensorPendulum):
        def get_observations(self) -> Any:
            return TensorDict(super().get_observations(), [self.num_envs])

    network = {
        "class_name": "MLPModel",
        "hidden_dims": list(workload.hidden),
        "activation": "tanh",
        "obs_normalization": True,
    }
    config = {
        "num_steps_per_env": workload.steps_per_env,
        "save_interval": 10**9,
        "obs_groups": {"actor": ["policy"], "critic": ["policy"]},
        "actor": network
        | {"distribution_cfg": {"class_name": "GaussianDistribution", "init_std": 0.6}},
        "critic": network,
        "algorithm": {
            "class_name": "PPO",
            "num_learning_epochs": workload.updates,
            "num_mini_batches": workload.minibatches,
            "learning_rate": 3e-4,
            "schedule": "adaptive",
            "entropy_coef": 0.0,
        },
    }
    runner = OnPolicyRunner(Env(workload.copies), config, device=device)
    return partial(runner.learn, workload.timed_steps // (workload.copies * workload.steps_per_env))


PEERS: dict[str, Callable[[Workload, str], Stretch]] = {
    workloads.SB3: partial(like_sb3, "stable_baselines3"),
    workloads.SBX: partial(like_sb3, "sbx"),
    workloads.CONTRIB: partial(like_sb3, "sb3_contrib"),
    workloads.REJAX: rejax,
    workloads.RSL_RL: rsl_rl,
}
