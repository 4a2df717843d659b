# @package _global_
steps: 600_000
env: {count: 16}
eval: {episodes: 10}
algo: {steps_per_env: 128, batch_count: 8, gamma: 0.999, gae_lambda: 0.98, entropy_coeff: 0.005}
