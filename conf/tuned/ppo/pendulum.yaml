# @package _global_
steps: 200_000
env: {count: 20}
actor: {activation: relu}
critic: {activation: relu}
algo: {steps_per_env: 100, gamma: 0.97, gae_lambda: 0.9, learning_rate: 3.0e-3, epochs: 8}
