# @package _global_
steps: 20_000
env: {count: 16}
critic: {hidden: [64, 64]}
exploration: {decay_steps: 10_000, end: 0.2}
algo: {steps_per_env: 4, updates: 6, learning_rate: 2.0e-3, target_every_updates: 20}
