# @package _global_
defaults: [/tuned/dqn/acrobot, _self_]
critic: {hidden: [64, 64], acting_count: 8, kappa: 10}
algo: {batch_size: 64, n_step: 3}
