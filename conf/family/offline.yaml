# @package _global_
# What every algorithm that learns from logs starts from.
defaults: [_self_, {override /actor: stochastic}, {override /exploration: gaussian}]
steps: 1_000_000  # samples drawn
dataset: null  # a Minari id; with null, scripts play the episodes below
clip_actions: false  # true accepts logged actions outside the bounds, as the nearest within
demonstrations: {expert: 20, poor: 0, fading: 0, noise: 0.05}
actor: {hidden: [256, 256], activation: relu}
exploration: {squash: true}
eval: {count: 20}
algo:
  learning_rate: 1.0e-3
  schedule: linear
  batch_size: 256
  updates: 20  # an iteration
  gradient_clip: null
