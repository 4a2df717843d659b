# @package _global_
defaults: [seaquest, _self_]
buffer: {capacity: 65_536}
