# @package _global_
# Plain deep Q-learning: uniform replay and a hard target.
defaults: [/family/off_policy, _self_, {override /actor: greedy}, {override /exploration: epsilon}]
env: {count: 4}
critic: {hidden: [128, 128]}
algo:
  _target_: manyhead.algos.off_policy.dqn.DQN
  name: simple_q
  steps_per_env: 4
  updates: 4
  batch_size: 64
  learning_rate: 1.0e-3
  schedule: linear
  gradient_clip: 10
  tau: 1.0
  target_every_updates: 100
  double_q: false
  value_rescaling: false
  adam_epsilon: 1.0e-8
