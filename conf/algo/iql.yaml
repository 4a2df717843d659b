# @package _global_
# Q-learning on the logged actions alone, and cloning weighted by their advantage.
defaults: [/family/offline_critics, _self_]
steps: 2_500_000
critic: {hidden: [128, 128], body: {_target_: manyhead.nets.normed.NormedMLP, norm: layer}}
exploration: {state_dependent: false}
algo:
  _target_: manyhead.algos.offline.iql.IQL
  name: iql
  reward_scale: auto
  # With these two, values settle in thousands of updates. The paper makes a million.
  n_step: 5
  tau: 0.05
  expectile: 0.9
  beta: 3.0
  max_weight: 5  # the paper's 100 gives nearly all the weight to the few steps before a failure
