# @package _global_
steps: 50_000
actor: {hidden: [64, 64]}
critic: {hidden: [64, 64]}
algo: {batch_size: 128, gamma: 0.98, tau: 0.02, learning_rate: 2.0e-3, schedule: linear}
