# @package _global_
# For exploration=gsde: noise that is fresh at each step seldom reaches the top.
steps: 50_000
actor: {hidden: [64, 64]}
critic: {hidden: [64, 64]}
exploration: {sample_period: 32, log_std_init: -2}
algo:
  steps_per_env: 32
  updates: 8
  batch_size: 256
  learning_rate: 1.0e-3
  schedule: linear
  entropy_coeff: 0.1
  learn_entropy_coeff: false
  gamma: 0.995
  tau: 0.04
  warmup: 0
