# @package _global_
# Augmented random search: a linear policy, moved along its best directions.
defaults: [_self_, {override /actor: stochastic}, {override /exploration: none}]
steps: 5_000_000
env: {count: 64}  # the population of each worker
actor: {hidden: []}
algo:
  _target_: manyhead.algos.evolution.ars.ARS
  name: ars
  steps_per_env: 1000  # the longest episode
  learning_rate: 0.02
  noise_std: 0.05
  top_share: 0.5
  survival_bonus: 0.0  # subtracted from each reward in training; Hopper pays 1 and Humanoid 5
