# @package _global_
# Three in a row. The games extra.
defaults: [open_spiel, _self_]
env: {name: tictactoe, id: tic_tac_toe}
