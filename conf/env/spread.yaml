# @package _global_
# Three agents cover three landmarks without colliding. The teams extra.
defaults: [pettingzoo, _self_]
env: {name: spread, id: mpe2.simple_spread_v4, global_state: false}  # its state adds nothing
