# The same encoder, then a GRU.
defaults: [lstm, _self_]
name: gru
cell: gru
