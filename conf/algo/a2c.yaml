# @package _global_
# Advantage actor-critic: one gradient step a rollout.
defaults:
  - _self_
  - override /actor: stochastic
  - override /critic: scalar
  - override /measure: mean
  - override /exploration: gaussian
env: {count: 8}
algo:
  _target_: manyhead.algos.on_policy.a2c.A2C
  name: a2c
  steps_per_env: 16
  learning_rate: 1.0e-3
  schedule: linear
  gamma: 0.99
  gae_lambda: 0.95
  value_lambda: null  # of the critic's targets; null follows gae_lambda
  advantage: influence  # or published; they differ only under a risk measure
  normalize_advantage: false
  scale_rewards: true
  entropy_coeff: 0.0
  value_coeff: 0.5
  gradient_clip: 0.5
