# @package _global_
defaults: [/tuned/dqn/acrobot, _self_]
critic: {feature_layers: 2, cosine_count: 16, quantile_count: 4, target_count: 4, acting_count: 4}
algo: {updates: 12}
