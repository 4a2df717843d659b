# @package _global_
# Atari Pong. The atari extra.
defaults: [atari, _self_]
env: {name: pong, id: pong}
