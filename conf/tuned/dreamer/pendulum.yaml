# @package _global_
steps: 10_000
algo: {reward_scale: 0.2, gamma: 0.98, observation_weight: 30, start_every: 3, updates: 3, schedule: linear, entropy_coeff: 0.003}
