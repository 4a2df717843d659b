# @package _global_
# Q-learning on fresh rollouts of many copies, with layer normalisation and no replay.
defaults: [_self_, {override /actor: greedy}, {override /critic: scalar}, {override /measure: mean}, {override /exploration: epsilon}]
env: {count: 32}
critic: {hidden: [128, 128], activation: relu, body: {_target_: manyhead.nets.normed.NormedMLP, norm: layer}}
exploration: {end: 0.05, decay_steps: "${manyhead.fraction:0.15,${steps}}"}
algo:
  _target_: manyhead.algos.on_policy.pqn.PQN
  name: pqn
  steps_per_env: 32
  learning_rate: 5.0e-4
  schedule: linear
  gamma: 0.99
  value_lambda: 0.8
  epochs: 2
  batch_count: 8
  gradient_clip: 10
