# Ornstein-Uhlenbeck noise whose scale for each worker follows the same ladder.
defaults: [epsilon_ladder, _self_]
_target_: manyhead.pieces.dithering.DriftLadder
name: ou_ladder
theta: 0.15
