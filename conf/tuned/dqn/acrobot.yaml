# @package _global_
net: {normalize: false}
critic: {hidden: [128, 128]}
exploration: {end: 0.1, decay_steps: 12_000}
buffer: {capacity: 50_000}
algo: {updates: 16, batch_size: 128, learning_rate: 1.0e-3, target_every_updates: 200}
