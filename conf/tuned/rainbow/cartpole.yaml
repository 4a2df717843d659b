# @package _global_
defaults: [/tuned/dqn/cartpole, _self_]
critic: {atom_count: 51, low: 0, high: 200, spacing: linear}
algo: {batch_size: 64, gamma: 0.995}
