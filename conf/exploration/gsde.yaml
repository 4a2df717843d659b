# Smooth, state-dependent noise (gSDE).
_target_: manyhead.pieces.gsde.StateDependent
name: gsde
log_std_init: -2
sample_period: 4  # steps for which one noise matrix holds
full_std: true  # a scale for each feature and action, not only for each feature
expln: false  # let the scale grow only logarithmically above 1
learn_features: false  # whether the spread's gradient reaches the actor's layers
squash: false
clip_mean: null
tanh_epsilon: 1.0e-6
