# @package _global_
# Q-learning with a quantile critic.
defaults: [simple_q, _self_, {override /critic: quantile}]
critic: {loss: huber}
algo: {name: qrdqn, n_step: 3}
