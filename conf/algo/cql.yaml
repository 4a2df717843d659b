# @package _global_
# Soft actor-critic whose critics distrust actions that are not in the data.
defaults: [/family/offline_critics, _self_]
steps: 3_000_000
actor: {hidden: [128, 128]}
critic: {hidden: [128, 128], body: {_target_: manyhead.nets.normed.NormedMLP, norm: layer}}
algo:
  _target_: manyhead.algos.offline.cql.CQL
  name: cql
  gamma: 0.997  # at 0.99, CQL on Hopper's logs learns a gait that falls after 300 steps
  reward_scale: auto
  tau: 0.05
  entropy_coeff: 0.1
  learn_entropy_coeff: true
  entropy_learning_rate: null
  target_entropy: auto
  penalty_weight: 3.0
  lagrange_threshold: auto  # a fixed weight that suits Hopper only clones on Pendulum
  action_samples: 2  # the paper draws 10, at several times the cost
  importance_sampling: false
  cloning_updates: 500
