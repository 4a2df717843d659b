# @package _global_
env: {count: 16}
critic: {hidden: [128, 128]}
algo: {steps_per_env: 4, updates: 8, batch_size: 128, learning_rate: 1.5e-3, target_every_updates: 50}
