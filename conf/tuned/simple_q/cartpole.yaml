# @package _global_
defaults: [/tuned/dqn/cartpole, _self_]
exploration: {end: 0.2}
buffer: {capacity: 100_000}
algo: {updates: 16, batch_size: 512, learning_rate: 1.0e-3, target_every_updates: 80, gamma: 0.995}
