# @package _global_
# For net=lstm or net=gru.
steps: 150_000
env: {count: 16}
algo: {steps_per_env: 64, epochs: 6, learning_rate: 1.5e-3, gamma: 0.99}
