# @package _global_
steps: 120_000
env: {count: 8}
critic: {hidden: [64, 64]}
algo: {steps_per_env: 16, updates: 12, learning_rate: 2.0e-3, target_every_updates: 50}
