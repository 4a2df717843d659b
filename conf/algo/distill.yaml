# @package _global_
# A student that imitates a trained policy, in the states that the student itself reaches.
defaults: [_self_, {override /actor: stochastic}, {override /exploration: gaussian}]
steps: 200_000
teacher: null  # a run or checkpoint
env: {count: 16}
actor: {hidden: [128, 128], activation: elu}
exploration: {std: 0.1}
algo:
  _target_: manyhead.algos.imitation.distill.Distill
  name: distill
  steps_per_env: 64
  learning_rate: 2.0e-3
  schedule: linear
  epochs: 4
  batch_count: 4
  gradient_clip: 1.0
