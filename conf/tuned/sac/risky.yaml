# @package _global_
steps: 20_000
env: {count: 16}
actor: {hidden: [64, 64]}
critic: {hidden: [64, 64]}
algo: {steps_per_env: 4, updates: 6, batch_size: 128, learning_rate: 2.0e-3, schedule: linear, tau: 0.05}
