# For boards: images pass through residual blocks that keep every square.
defaults: [auto, _self_]
_target_: manyhead.nets.residual.ResidualNet
name: resnet
blocks: 3
filters: 32
