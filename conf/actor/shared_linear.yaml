# One ridge regression for all arms, of each one's row of the observation's `items`.
defaults: [linear, _self_]
_target_: manyhead.pieces.linear.SharedLinearActor
name: shared_linear
