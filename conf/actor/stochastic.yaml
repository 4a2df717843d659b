# A distribution over actions of any kind.
_target_: manyhead.pieces.actors.StochasticActor
name: stochastic
hidden: [64, 64]
activation: tanh
