# @package _global_
# The same three routes, paid on arrival.
defaults: [risky, _self_]
env: {name: risky_delayed, kwargs: {delayed: true}}
