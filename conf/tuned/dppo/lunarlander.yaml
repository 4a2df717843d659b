# @package _global_
defaults: [/tuned/ppo/lunarlander, _self_]
