# @package _global_
steps: 150_000
env: {count: 64}
algo: {steps_per_env: 32, gamma: 0.95, gae_lambda: 0.9, learning_rate: 3.0e-3, epochs: 8, batch_count: 4}
