# @package _global_
# Little noise and a short horizon keep the cheetah off its back.
steps: 1_500_000
env: {count: 16}
actor: {hidden: [128, 128], activation: relu}
critic: {hidden: [128, 128], activation: relu}
exploration: {std: 0.3}
eval: {episodes: 4}
algo: {steps_per_env: 64, batch_count: 4, epochs: 10, gamma: 0.98, gae_lambda: 0.92, learning_rate: 3.0e-4, entropy_coeff: 0.002, bounds_coeff: 0.01}
