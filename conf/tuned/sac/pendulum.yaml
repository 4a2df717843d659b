# @package _global_
steps: 20_000
env: {count: 4}
actor: {hidden: [64, 64]}
critic: {hidden: [64, 64]}
algo: {updates: 2, batch_size: 128, learning_rate: 1.0e-3, gamma: 0.98}
