# @package _global_
# What every replay-based algorithm starts from.
defaults:
  - _self_
  - optional /per_measure/replay: ${measure}
  - override /critic: scalar
  - override /measure: mean
  - override /buffer: uniform
steps: 100_000
precision: auto
critic: {hidden: [256, 256], activation: relu}
algo:
  steps_per_env: 1
  learning_rate: 3.0e-4
  schedule: fixed  # or linear, to 0 at the end
  gamma: 0.99
  batch_size: 256  # steps; with memory, sequences of net.sequence_length
  updates: 1  # an iteration
  warmup: 1000  # environment steps before the first update
  warmup_actions: uniform  # or policy, to explore as usual
  n_step: 1
  reward_scale: auto  # a factor; auto follows the largest reward seen: docs/algorithms.md
  gradient_clip: null
  tau: 0.005  # 1 is a hard copy
  target_every_updates: 1
  burn_in: 16  # with memory
  priority_max_share: 0.9  # with memory and buffer=prioritized
