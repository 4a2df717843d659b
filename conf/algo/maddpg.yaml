# @package _global_
# Agents that act alone, each with a critic that sees everyone. They may compete.
defaults: [_self_, {override /actor: team}, {override /critic: scalar}, {override /measure: mean}, {override /exploration: gaussian}, {override /buffer: uniform}]
steps: 300_000
actor: {share: false}
critic: {hidden: [64, 64], activation: relu, quantile_count: 25}
exploration: {std: 0.3}
algo:
  _target_: manyhead.algos.teams.maddpg.MADDPG
  name: maddpg
  gumbel_temperature: 1.0
  output_penalty: 1.0e-3
  steps_per_env: 16
  learning_rate: 3.0e-3
  critic_learning_rate: null  # null follows learning_rate
  schedule: linear
  gamma: 0.95
  batch_size: 256
  updates: 2  # an iteration
  warmup: 2000
  warmup_actions: uniform
  reward_scale: 1.0
  gradient_clip: 0.5
  tau: 0.01
  target_every_updates: 1
