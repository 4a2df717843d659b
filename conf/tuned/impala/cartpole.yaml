# @package _global_
steps: 300_000
env: {count: 16}
algo: {learning_rate: 2.0e-3}
