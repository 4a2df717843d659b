# @package _global_
# A linear contextual bandit that explores by optimism.
defaults: [_self_, {override /actor: linear}, {override /exploration: ucb}]
steps: 5000
net: {normalize: false}
eval: {episodes: 200, count: 50}
algo:
  _target_: manyhead.algos.recommendation.bandit.LinearBandit
  name: bandit_linucb
  steps_per_env: 1
