# @package _global_
steps: 500_000
demonstrations: {expert: 30, poor: 30, fading: 40, noise: 0.3}
actor: {hidden: [64, 64]}
critic: {hidden: [64, 64]}
algo: {batch_size: 128, gamma: 0.98, learning_rate: 2.0e-3}
