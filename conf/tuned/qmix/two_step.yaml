# @package _global_
steps: 10_000
env: {count: 8}
net: {sequence_length: 2, size: 16}
exploration: {end: 1.0}
algo: {steps_per_env: 2, updates: 2, learning_rate: 3.0e-3, schedule: linear, warmup: 200}
