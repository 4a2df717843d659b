# @package _global_
steps: 140_000
env: {count: 4}
net: {sequence_length: 25, size: 32}
actor: {hidden: [64, 64]}
algo: {steps_per_env: 25, updates: 3, batch_size: 16, gamma: 0.9, n_step: 3, learning_rate: 2.0e-3, schedule: linear, reward_scale: 0.2}
