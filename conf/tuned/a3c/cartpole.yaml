# @package _global_
steps: 400_000
env: {count: 16}
algo: {steps_per_env: 32, gamma: 0.995, normalize_advantage: true, entropy_coeff: 0.005}
