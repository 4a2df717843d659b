# @package _global_
env: {count: 16}
critic: {hidden: [64, 64]}
algo: {steps_per_env: 4, updates: 8, batch_size: 128, learning_rate: 2.0e-3, target_every_updates: 50}
