# @package _global_
# Little is hidden here, so many short pieces teach more than a few whole episodes.
steps: 140_000
env: {count: 8}
net: {sequence_length: 5}
actor: {hidden: [128]}
exploration: {end: 0.1}
algo: {steps_per_env: 25, updates: 24, batch_size: 64, gamma: 0.9, n_step: 3, learning_rate: 1.5e-3, schedule: linear, reward_scale: 0.2, target_every_updates: 150}
