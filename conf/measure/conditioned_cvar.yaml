# One policy for every CVaR level in `train_range`; `level` is the one that evaluation uses.
defaults: [cvar, _self_]
name: conditioned_cvar
level: 1.0
train_range: [0.05, 1.0]
