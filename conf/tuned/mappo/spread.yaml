# @package _global_
steps: 140_000
algo: {steps_per_env: 25, gamma: 0.9, gae_lambda: 0.8, learning_rate: 2.0e-3}
