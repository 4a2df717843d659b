# @package _global_
defaults: [/tuned/ppo/halfcheetah, _self_]
