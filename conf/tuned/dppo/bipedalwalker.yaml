# @package _global_
# With less noise or a higher rate, the walker settles for a safe shuffle.
steps: 1_000_000
env: {count: 16}
critic: {loss: huber, quantile_count: 20}
exploration: {std: 1.0}
eval: {episodes: 2}
algo: {steps_per_env: 128, batch_count: 16, learning_rate: 3.0e-4, entropy_coeff: 0.003, bounds_coeff: 0.01}
