# @package _global_
# Soft actor-critic, for Box or Discrete actions.
defaults:
  - /family/actor_critic
  - _self_
  - optional /per_measure/sac: ${measure}
  - override /actor: stochastic
# Each kind of exploration takes those of these keys that it has.
exploration:
  squash: true
  std: 1.0
  state_dependent: true
  log_std_init: -3
  learn_features: true
  clip_mean: 2.0
algo:
  _target_: manyhead.algos.off_policy.sac.SAC
  name: sac
  learning_rate: 1.0e-3
  schedule: linear
  batch_size: 128
  warmup: ${manyhead.warmup:${steps}}  # a twentieth of the steps, from 1,000 to 5,000
  tau: 0.02
  entropy_coeff: 0.2
  learn_entropy_coeff: true
  entropy_learning_rate: null  # null follows learning_rate
  # auto is minus the action's size. half explores more, and so settles less often on a slow gait.
  # For discrete actions, both are half of ln(options).
  target_entropy: half
