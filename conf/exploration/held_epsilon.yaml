# As epsilon, but a random action is repeated, which reaches a distant first reward far more often.
defaults: [epsilon, _self_]
_target_: manyhead.pieces.dithering.HeldEpsilon
name: held_epsilon
max_hold: 100  # steps
