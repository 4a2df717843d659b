# @package _global_
# SAC with batch normalisation, unit-length weights and a categorical critic. It needs few steps.
defaults: [/family/normed_sac, _self_, {override /critic: categorical}]
actor: {hidden: [128, 128, 128]}
critic: {hidden: [256, 256], low: -5, high: 5, spacing: linear}
exploration: {std: 0.5, min_log_std: -10}
algo:
  _target_: manyhead.algos.off_policy.xqc.XQC
  name: xqc
  learning_rate: 5.0e-4
  updates: 2  # this learns more in the same time than one update of a deeper critic
  entropy_coeff: 0.01
  tau: 0.01
  target_every_updates: 1
