# @package _global_
defaults: [/tuned/ppo/pendulum, _self_]
