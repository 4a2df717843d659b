# @package _global_
# Implicit quantile networks: Q-learning on the whole quantile function.
defaults: [qrdqn, _self_, {override /critic: implicit}]
critic: {hidden: [128, 128]}
algo: {name: iqn}
