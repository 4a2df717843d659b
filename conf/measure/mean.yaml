# The expected return: neutral to risk.
_target_: manyhead.pieces.measures.Mean
name: mean
