# @package _global_
# REINFORCE: the policy gradient with plain returns.
defaults: [_self_, {override /actor: stochastic}, {override /exploration: gaussian}]
env: {count: 8}
algo:
  _target_: manyhead.algos.on_policy.pg.PG
  name: pg
  steps_per_env: 500
  learning_rate: 3.0e-3
  schedule: linear
  gamma: 0.99
  entropy_coeff: 0.0
  gradient_clip: null
