# Discrete actions drawn from the softmax of their scores.
_target_: manyhead.pieces.exploration.Softmax
name: softmax
temperature: 1.0
