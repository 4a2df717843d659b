# @package _global_
steps: 100_000
critic: {activation: relu}  # with tanh, some seeds fall back from 500 and drift off the track
