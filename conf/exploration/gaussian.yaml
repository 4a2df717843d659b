# Independent noise at each step; discrete parts of a mixed action use their softmax.
_target_: manyhead.pieces.exploration.Gaussian
name: gaussian
std: 0.6  # at the start, where the action's range is -1 to 1
state_dependent: false  # whether the actor predicts the spread
squash: false  # through tanh, instead of clipping to the bounds
min_log_std: -20
max_log_std: 2
tanh_epsilon: 1.0e-6
