# @package _global_
steps: 800_000
env: {count: 8}
eval: {episodes: 4}
algo: {steps_per_env: 256, batch_count: 16, gamma: 0.995, learning_rate: 5.0e-4, bounds_coeff: 0.01}
