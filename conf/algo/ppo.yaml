# @package _global_
# Proximal policy optimisation.
defaults: [a2c, _self_]
algo:
  _target_: manyhead.algos.on_policy.ppo.PPO
  name: ppo
  steps_per_env: 128
  learning_rate: 1.0e-3
  schedule: linear  # or fixed, or adaptive to keep the divergence near target_kl
  normalize_advantage: true
  epochs: 10
  batch_count: 4  # minibatches an epoch
  clip_ratio: 0.2
  target_kl: 0.01
  kl_penalty: 0.0
  value_clip: null
  bounds_coeff: 0.0  # keeps the mean of continuous actions near their range
