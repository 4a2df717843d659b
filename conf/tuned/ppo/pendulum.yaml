# @package _global_
# Rollouts of whole episodes: the copies move in step, so shorter ones would show one phase each.
defaults:
  - _self_
  - optional /tuned/pendulum_noise: ${exploration}
steps: 80_000
env: {count: 16}
actor: {activation: relu}
critic: {activation: relu}
exploration: {std: 1.0}
eval: {every: 16_000}
algo: {steps_per_env: 200, batch_count: 6, epochs: 6, gamma: 0.97, bounds_coeff: 0.02, gae_lambda: 0.9, learning_rate: 3.0e-3}
