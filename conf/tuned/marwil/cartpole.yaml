# @package _global_
defaults: [/tuned/mostly_bad_cartpole, _self_]
