# @package _global_
# Four in a row, under gravity. The games extra.
defaults: [open_spiel, _self_]
env: {name: connect_four, id: connect_four}
