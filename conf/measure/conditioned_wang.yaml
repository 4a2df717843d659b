# One policy for every Wang beta in `train_range`; `beta` is the one that evaluation uses.
defaults: [wang, _self_]
name: conditioned_wang
beta: 0.0
train_range: [-1.5, 1.5]
