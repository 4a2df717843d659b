# @package _global_
# What SAC and TD3 add.
defaults: [off_policy, _self_, {override /exploration: gaussian}]
actor: {hidden: [256, 256], activation: relu}
critic: {quantile_count: 25}
algo:
  critic_count: 2
  critic_learning_rate: null  # null follows learning_rate
  dropped_quantiles: 0  # of each critic's highest; 0 takes the lowest critic instead
