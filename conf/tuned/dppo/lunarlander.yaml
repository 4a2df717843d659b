# @package _global_
defaults: [/tuned/ppo/lunarlander, _self_]
critic: {loss: huber, quantile_count: 20}
