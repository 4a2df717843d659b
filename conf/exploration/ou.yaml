# Ornstein-Uhlenbeck noise, which drifts from step to step.
_target_: manyhead.pieces.dithering.OrnsteinUhlenbeck
name: ou
std: 0.1  # of each step's change, where the action's range is -1 to 1
theta: 0.15  # the pull back towards 0
