# @package _global_
defaults: [/tuned/sac/pendulum, _self_]
exploration: {std: 0.3}
algo: {tau: 0.02, learning_rate: 2.0e-3, schedule: linear}
