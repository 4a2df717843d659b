# @package _global_
# Poker with three cards and one bet. The games extra.
defaults: [open_spiel, _self_]
env: {name: kuhn_poker, id: kuhn_poker}
