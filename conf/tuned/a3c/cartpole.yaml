# @package _global_
steps: 500_000
env: {count: 16}
algo: {learning_rate: 1.5e-3, gamma: 0.98, steps_per_env: 32}
