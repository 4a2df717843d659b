# @package _global_
# PPO's space, with the quantile count and five risk measures.
defaults: [ppo, _self_]
search:
  space:
    critic.quantile_count: choice(20, 50, 100, 200)
    measure: choice(mean, var)
    measure.level: choice(0.1, 0.25, 0.75, 0.9)
