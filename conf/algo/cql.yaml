# @package _global_
# Soft actor-critic whose critics distrust actions that are not in the data.
defaults: [/family/offline_critics, _self_]
algo:
  _target_: manyhead.algos.offline.cql.CQL
  name: cql
  entropy_coeff: 1.0
  learn_entropy_coeff: true
  entropy_learning_rate: null
  target_entropy: auto
  penalty_weight: 1.0
  lagrange_threshold: null
  action_samples: 10
  importance_sampling: false
  cloning_updates: 500
