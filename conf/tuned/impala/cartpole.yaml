# @package _global_
defaults: [/tuned/a3c/cartpole]
