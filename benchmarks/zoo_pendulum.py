"""Stable-Baselines3's PPO on Pendulum with RL Zoo's settings. usage: python FILE SEED THREADS"""

import sys

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

seed, threads = map(int, sys.argv[1:])
torch.set_num_threads(threads)
settings = {"n_steps": 1024, "gamma": 0.9, "learning_rate": 1e-3, "sde_sample_freq": 4}
env = make_vec_env("Pendulum-v1", 4, seed)
PPO("MlpPolicy", env, use_sde=True, seed=seed, device="cpu", **settings).learn(100_000)
