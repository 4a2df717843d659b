# @package _global_
# SAC with truncated quantile critics.
defaults: [sac, _self_, {override /critic: quantile}]
algo: {name: tqc, dropped_quantiles: 2}
