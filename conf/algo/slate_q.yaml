# @package _global_
# Q-learning on items, with a learned choice model that adds them up to slates.
defaults: [_self_, {override /actor: slate}, {override /exploration: epsilon_slate}, {override /buffer: uniform}]
steps: 60_000
env: {count: 16}
exploration: {end: 0.1}
algo:
  _target_: manyhead.algos.recommendation.slate_q.SlateQ
  name: slate_q
  steps_per_env: 2
  learning_rate: 2.0e-3
  schedule: linear
  gamma: 0.99
  batch_size: 128
  updates: 2
  warmup: 1000
  warmup_actions: uniform
  reward_scale: 1.0
  gradient_clip: 10
  tau: 1.0
  target_every_updates: 50
