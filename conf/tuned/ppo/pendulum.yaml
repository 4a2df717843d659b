# @package _global_
# Rollouts of whole episodes: the copies move in step, so shorter ones would show one phase each.
defaults:
  - _self_
  - optional /tuned/pendulum_noise: ${exploration}
steps: 192_000
actor: {hidden: [64, 64]}
critic: {hidden: [64, 64], activation: relu}
eval: {every: 32_000}
algo:
  steps_per_env: 200
  batch_count: 6
  epochs: 6
  gamma: 0.95
  gae_lambda: 0.9
  learning_rate: 2.0e-3
  entropy_coeff: 0.03  # a policy that has learned to spin needs noise to learn to stop
