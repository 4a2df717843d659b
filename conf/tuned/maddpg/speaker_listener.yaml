# @package _global_
steps: 60_000
env: {count: 4}
algo: {steps_per_env: 10, updates: 8}
