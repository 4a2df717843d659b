# @package _global_
# Atari Seaquest. The atari extra.
defaults: [atari, _self_]
env: {name: seaquest, id: seaquest}
