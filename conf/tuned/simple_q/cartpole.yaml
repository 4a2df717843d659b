# @package _global_
defaults: [/tuned/dqn/cartpole, _self_]
