# @package _global_
# A categorical world model, with losses that need no care for the scale of rewards.
defaults: [/family/dreaming, _self_, {override /critic: categorical}]
critic: {atom_count: 255, low: -4.85e+8, high: 4.85e+8}
algo:
  _target_: manyhead.algos.world.dreamer_v3.DreamerV3
  name: dreamer_v3
  gamma: 0.997
  free_nats: 1.0
  kl_weight: 0.5
  representation_weight: 0.1
  slow_critic_weight: 1.0
  entropy_coeff: 3.0e-4
