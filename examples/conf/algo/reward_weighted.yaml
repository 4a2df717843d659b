# @package _global_
defaults: [_self_, {override /actor: stochastic}, {override /exploration: gaussian}]
env: {count: 16}
algo:
  _target_: mylab.reward_weighted.RewardWeighted
  name: reward_weighted
  steps_per_env: 50
  learning_rate: 3.0e-3
  gamma: 0.5
  epochs: 10
