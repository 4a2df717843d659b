# Evenly spaced quantiles of the return.
_target_: manyhead.pieces.quantile_critics.QuantileCritic
name: quantile
hidden: [64, 64]
activation: tanh
dueling: false
quantile_count: 50
loss: l1_mse  # or l1, huber, energy; docs/pieces.md compares them
kappa: 1.0  # where the Huber loss turns linear
