# @package _global_
steps: 100_000
env: {count: 16}
critic: {hidden: [128, 128], acting_count: 8}
exploration: {decay_steps: 30_000, end: 0.05, max_hold: 1}
buffer: {capacity: 100_000}
algo: {steps_per_env: 2, updates: 4, batch_size: 32, learning_rate: 1.0e-3, warmup: 5000, target_every_updates: 200}
