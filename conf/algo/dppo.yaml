# @package _global_
# Distributional PPO: a quantile critic, SR(λ) targets, and any risk measure.
defaults: [ppo, _self_, {override /critic: quantile}]
algo:
  name: dppo
