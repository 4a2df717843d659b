# @package _global_
steps: 600_000
eval: {episodes: 10}
algo: {steps_per_env: 256, batch_count: 16, gamma: 0.997, gae_lambda: 0.97, entropy_coeff: 0.01}
