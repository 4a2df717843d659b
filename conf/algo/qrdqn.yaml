# @package _global_
# Q-learning with a quantile critic.
defaults: [simple_q, _self_, {override /critic: quantile}]
algo: {name: qrdqn, n_step: 3}
