# @package _global_
# Evolution strategies: mirrored noise on the weights, ranked returns.
defaults: [_self_, {override /actor: stochastic}, {override /exploration: none}]
steps: 5_000_000
env: {count: 64}  # the population of each worker
actor: {hidden: [32]}
algo:
  _target_: manyhead.algos.evolution.es.ES
  name: es
  steps_per_env: 1000  # the longest episode
  learning_rate: 0.02
  noise_std: 0.1
  weight_decay: 0.005
