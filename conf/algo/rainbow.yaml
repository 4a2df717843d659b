# @package _global_
# dqn with a categorical critic and noisy nets.
defaults: [dqn, _self_, {override /critic: categorical}, {override /exploration: noisy}]
critic: {hidden: [128, 128]}
algo: {name: rainbow, adam_epsilon: 1.5e-4}
