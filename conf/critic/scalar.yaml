# The expected return.
_target_: manyhead.pieces.critics.ScalarCritic
name: scalar
hidden: [64, 64]
activation: tanh
dueling: false  # separate value and advantage streams, where there are discrete actions to value
loss: mse  # or smooth_l1, also called huber
