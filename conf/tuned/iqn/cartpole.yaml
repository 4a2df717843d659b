# @package _global_
defaults: [/tuned/dqn/cartpole, _self_]
algo: {batch_size: 64, gamma: 0.995}
