# @package _global_
# Q-learning on the logged actions alone, and cloning weighted by their advantage.
defaults: [/family/offline_critics, _self_]
exploration: {state_dependent: false}
algo:
  _target_: manyhead.algos.offline.iql.IQL
  name: iql
  reward_scale: auto
  expectile: 0.7
  beta: 3.0
  max_weight: 100
