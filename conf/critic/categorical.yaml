# Probabilities of fixed returns.
_target_: manyhead.pieces.categorical_critic.CategoricalCritic
name: categorical
hidden: [64, 64]
activation: tanh
dueling: false
atom_count: 101
low: -1000
high: 1000
spacing: symlog  # dense near 0; or linear
