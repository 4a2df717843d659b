# Wang's distortion: cautious for `beta` above 0, risk-seeking below.
_target_: manyhead.pieces.measures.Wang
name: wang
beta: 0.75
