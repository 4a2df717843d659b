# @package _global_
# Uniform actions, and no learning: the baseline.
defaults: [_self_, {override /actor: stochastic}, {override /exploration: uniform}]
steps: 10_000
env: {count: 8}
actor: {hidden: []}
algo:
  _target_: manyhead.algos.random.Random
  name: random
  steps_per_env: 125
