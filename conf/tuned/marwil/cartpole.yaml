# @package _global_
defaults: [/tuned/mostly_bad_cartpole, _self_]
algo: {beta: 4, max_weight: 100, gamma: 0.98, learning_rate: 5.0e-4}
