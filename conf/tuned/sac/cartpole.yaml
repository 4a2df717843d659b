# @package _global_
env: {count: 16}
actor: {hidden: [64, 64]}
critic: {hidden: [64, 64]}
algo:
  steps_per_env: 4
  updates: 4
  batch_size: 128
  learning_rate: 2.0e-3
  schedule: linear
  n_step: 3
  tau: 0.04
  target_entropy: 0.15  # at the default, entropy pays about as much as staying up
