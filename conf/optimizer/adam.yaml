# Adam. The rate and the gradient's clip are keys of the algorithm.
_target_: manyhead.optim.adam.Adam
name: adam
weight_decay: 0.0  # times each weight, added to its gradient
