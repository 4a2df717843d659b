# Value-at-risk, the quantile at `level`: cautious below 0.5, risk-seeking above.
_target_: manyhead.pieces.measures.ValueAtRisk
name: var
level: 0.25
