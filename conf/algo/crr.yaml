# @package _global_
# Cloning of the logged actions that a TD critic prefers to the policy's own.
defaults: [/family/offline_critics, _self_]
algo:
  _target_: manyhead.algos.offline.crr.CRR
  name: crr
  weighting: binary  # or exponential
  temperature: 1.0  # of the exponential, in units of return
  max_weight: 20
  baseline: mean  # or max
  action_samples: 4
