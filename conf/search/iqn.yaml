# @package _global_
# dqn's space, with the numbers of τ.
defaults: [dqn, _self_]
search:
  space:
    critic.quantile_count: choice(8, 32, 64)
    critic.target_count: choice(8, 32, 64)
    critic.cosine_count: choice(16, 64)
