# @package _global_
# Q-learning for a team with one reward: recurrent agents, and a monotonic mix of their values.
defaults: [_self_, {override /net: gru}, {override /actor: team}, {override /exploration: epsilon}, {override /buffer: episodes}]
steps: 500_000
net: {sequence_length: 32, previous_action: true}
actor: {hidden: [64]}
exploration: {end: 0.05, decay_steps: 50_000}
buffer: {capacity: 200_000}
algo:
  _target_: manyhead.algos.teams.qmix.QMIX
  name: qmix
  mixer: qmix  # or vdn, the plain sum
  mixer_width: 32
  double_q: true
  steps_per_env: 32
  learning_rate: 1.0e-3
  schedule: fixed
  gamma: 0.99
  batch_size: 32  # episodes; without memory, steps
  updates: 1  # an iteration
  warmup: 1000
  warmup_actions: uniform
  n_step: 1
  reward_scale: 1.0
  gradient_clip: 10
  tau: 1.0
  target_every_updates: 50
  burn_in: 0
  priority_max_share: 0.9
