# The mean of the worst share `level` of returns.
_target_: manyhead.pieces.measures.ConditionalValueAtRisk
name: cvar
level: 0.25
