# A fixed ε for each worker, from `base` down to `base` to the power 1 + `power`.
_target_: manyhead.pieces.dithering.EpsilonLadder
name: epsilon_ladder
base: 0.4
power: 7
