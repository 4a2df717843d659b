# @package _global_
# Implicit quantile networks: Q-learning on the whole quantile function.
defaults: [qrdqn, _self_, {override /critic: implicit}, {override /exploration: held_epsilon}]
critic: {hidden: [128, 128], dueling: true}
# It takes about a thousand updates before the output depends on τ, so iqn makes more of them.
algo: {name: iqn, double_q: true, updates: 8, target_every_updates: 200}
