# @package _global_
defaults: [/tuned/sac/pendulum]
