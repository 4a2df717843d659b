# @package _global_
defaults: [/tuned/dqn/cartpole, _self_]
critic: {acting_count: 8}
exploration: {max_hold: 1}
algo: {batch_size: 64, gamma: 0.995, n_step: 8, learning_rate: 1.0e-3}
