# @package _global_
steps: 20_000
actor: {activation: relu}
exploration: {std: 1.0}
algo: {learning_rate: 3.0e-3, schedule: linear, gamma: 0.98, gae_lambda: 0.95, meta_steps: 25}
