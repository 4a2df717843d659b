# @package _global_
# What both Dreamers start from.
defaults: [_self_, {override /net: rssm}, {override /actor: latent}, {override /exploration: gaussian}, {override /buffer: uniform}]
steps: 100_000
env: {count: 4}
critic: {hidden: ["${net.units}", "${net.units}"], activation: silu}
exploration: {squash: true, state_dependent: true, min_log_std: -2.3, max_log_std: 0.5}
buffer: {capacity: 100_000}
eval: {count: 20}
algo:
  steps_per_env: 4
  updates: 2  # an iteration
  batch_size: 16  # sequences of net.sequence_length
  warmup: 1000
  warmup_actions: uniform
  learning_rate: 2.0e-3  # of the world model
  actor_learning_rate: 5.0e-4
  critic_learning_rate: 1.0e-3
  schedule: fixed
  gradient_clip: 100
  gamma: 0.99
  return_lambda: 0.95
  horizon: 15
  start_every: 1  # of the replayed steps, every n-th begins a dream
  observation_weight: 1.0
  reward_scale: 1.0
  tau: 0.02  # of dreamer_v3's slow critic
  target_every_updates: 1
  priority_max_share: 0.9  # with buffer=prioritized
