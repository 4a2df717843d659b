# @package _global_
steps: 800_000
env: {count: 16}
critic: {loss: huber, quantile_count: 20}
eval: {episodes: 4}
algo: {steps_per_env: 128, batch_count: 16, learning_rate: 6.0e-4, bounds_coeff: 0.01}
