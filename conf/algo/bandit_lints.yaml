# @package _global_
# A linear contextual bandit that explores by Thompson sampling.
defaults: [bandit_linucb, _self_, {override /exploration: thompson}]
algo: {name: bandit_lints}
