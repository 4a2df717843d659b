# @package _global_
steps: 400_000
net: {normalize: false}
eval: {every: 100_000}
algo: {steps_per_env: 20, inner_learning_rate: 0.3}
