# @package _global_
defaults: [/tuned/ppo/halfcheetah, _self_]
critic: {loss: huber, quantile_count: 20}
