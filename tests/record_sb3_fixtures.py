"""Writes tests/fixtures/sb3/ with the real Stable-Baselines3, which must be installed."""

from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
from toys import Spaces

FOLDER = Path(__file__).parent / "fixtures" / "sb3"
SMALL = {"net_arch": [6, 5]}
# By name: the class, its policy, the arguments of toys.Spaces, whether to normalise, and options.
MODELS = {
    "ppo": ("PPO", "Mlp", "float64", "box", True, {"policy_kwargs": SMALL}),
    "ppo_gsde": ("PPO", "Mlp", "vector", "box", False, {"use_sde": True, "policy_kwargs": SMALL}),
    "ppo_dict": ("PPO", "MultiInput", "twins", "multi_binary", True, {"policy_kwargs": SMALL}),
    "a2c": ("A2C", "Mlp", "vector", 4, False, {"policy_kwargs": {"net_arch": []}}),
    "sac": ("SAC", "Mlp", "vector", "wide", True, {"policy_kwargs": SMALL}),
    "sac_gsde": ("SAC", "Mlp", "vector", "wide", False, {"use_sde": True, "policy_kwargs": SMALL}),
    "td3": (
        "TD3",
        "Mlp",
        "vector",
        "box",
        False,
        {"policy_kwargs": SMALL | {"activation_fn": torch.nn.ELU}},
    ),
    "ddpg": ("DDPG", "Mlp", "vector", "wide", False, {"policy_kwargs": SMALL}),
    "dqn": ("DQN", "Mlp", "vector", 4, False, {"policy_kwargs": SMALL}),
    "gelu": (
        "A2C",
        "Mlp",
        "vector",
        "wide",
        False,
        {"policy_kwargs": SMALL | {"activation_fn": torch.nn.GELU}},
    ),
}


def record(name, algo, policy, obs, action, normalizes, options, folder=FOLDER):
    import stable_baselines3 as sb3
    from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

    env = DummyVecEnv([lambda: Spaces(obs, action)])
    env = VecNormalize(env, clip_obs=1.2) if normalizes else env
    sizes = {"n_steps": 64} if algo in ("PPO", "A2C") else {"buffer_size": 100}
    model = getattr(sb3, algo)(f"{policy}Policy", env, seed=0, **sizes, **deepcopy(options))
    for _ in range(20):  # fills the normaliser
        env.reset()
    for weight in model.policy.parameters():  # so that actions differ, as after training
        weight.data = torch.randn_like(weight) * (0.5 if weight.ndim > 1 else 0.05)
    model.save(folder / f"{name}.zip")
    seen = [env.observation_space.sample() for _ in range(50)]
    shown = [env.normalize_obs(each) for each in seen] if normalizes else seen
    actions = np.array([model.predict(each, deterministic=True)[0] for each in shown])
    columns = {k: [each[k] for each in seen] for k in seen[0]} if obs == "twins" else {"obs": seen}
    np.savez_compressed(folder / f"{name}.npz", actions=actions, **columns)
    if normalizes:
        env.save(folder / f"{name}.pkl")


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, description in MODELS.items():
        record(name, *description)
