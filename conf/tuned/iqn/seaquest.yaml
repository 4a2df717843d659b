# @package _global_
# Border's values. Add buffer=prioritized for its prioritised variant.
steps: 50_000_000
env: {count: 1}
critic:
  hidden: [512]
  dueling: false
  feature_layers: 0
  loss: huber
  quantile_count: 64
  target_count: 64
  acting_count: 32
  acting_taus: uniform
exploration: {start: 1.0, end: 0.02, decay_steps: 1_000_000, max_hold: 1}
buffer: {capacity: 1_048_576, anneal_steps: 200_000_000, normalize: all}
algo:
  steps_per_env: 1
  updates: 1
  batch_size: 32
  learning_rate: 1.0e-5
  schedule: fixed
  gradient_clip: null
  double_q: false
  n_step: 1
  reward_scale: 1.0
  warmup: 2500
  warmup_actions: policy
  target_every_updates: 10_000
eval: {every: 500_000, episodes: 1}
log: {every: 500_000}
checkpoint: {every: 10_000_000}
