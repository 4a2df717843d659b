# @package _global_
# SAC with batch normalisation in place of target networks.
defaults: [/family/normed_sac, _self_]
actor: {hidden: [256, 256], body: {norm: renorm, after_activation: true}}
critic: {hidden: [256, 256], body: {norm: renorm, after_activation: true}}  # the paper's are 2,048 wide
algo:
  _target_: manyhead.algos.off_policy.crossq.CrossQ
  name: crossq
  learning_rate: 1.0e-3
  schedule: fixed
  batch_size: 256
  entropy_coeff: 1.0
  adam_beta1: 0.5
