# @package _global_
defaults: [/tuned/dqn/cartpole, _self_]
critic: {quantile_count: 16}
algo: {gamma: 0.995}
