# @package _global_
defaults: [/tuned/dqn/cartpole, _self_]
critic: {hidden: [256, 256]}
exploration: {end: 0.1}
buffer: {capacity: 20_000}
algo: {updates: 32, batch_size: 64, learning_rate: 7.0e-4, target_every_updates: 100}
