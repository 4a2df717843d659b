# @package _global_
# What the offline algorithms with TD critics add.
defaults: [offline, _self_, {override /critic: scalar}, {override /measure: mean}]
critic: {hidden: [256, 256], activation: relu, quantile_count: 25}
exploration: {state_dependent: true}
algo:
  gamma: 0.99
  n_step: 1
  reward_scale: 1.0
  tau: 0.01
  target_every_updates: 1
  burn_in: 16  # with memory
  critic_count: 2
  critic_learning_rate: null  # null follows learning_rate
  dropped_quantiles: 0
