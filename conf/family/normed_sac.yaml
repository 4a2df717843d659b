# @package _global_
# What CrossQ and XQC share. The keys are those of algo=sac.
defaults:
  - _self_
  - optional /per_measure/replay: ${measure}
  - override /actor: stochastic
  - override /critic: scalar
  - override /measure: mean
  - override /exploration: gaussian
  - override /buffer: uniform
steps: 100_000
precision: auto
actor: {activation: relu, body: {_target_: manyhead.nets.normed.NormedMLP, norm: batch}}
critic: {activation: relu, quantile_count: 25, body: {_target_: manyhead.nets.normed.NormedMLP, norm: batch}}
exploration: {squash: true, std: 1.0, state_dependent: true}
algo:
  steps_per_env: 1
  schedule: linear
  gamma: 0.99
  batch_size: 128
  updates: 1
  actor_every_updates: 3
  warmup: ${manyhead.warmup:${steps}}
  warmup_actions: uniform
  n_step: 1
  reward_scale: auto
  gradient_clip: null
  critic_count: 2
  critic_learning_rate: null
  dropped_quantiles: 0
  learn_entropy_coeff: true
  entropy_learning_rate: null
  target_entropy: half
