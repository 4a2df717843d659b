# @package _global_
# What the spaces of replay-based algorithms share.
defaults: [/search/custom, _self_]
search:
  space:
    critic.hidden: choice([64, 64], [128, 128], [256, 256])
    algo.learning_rate: tag(log, interval(5e-5, 5e-3))
    algo.batch_size: choice(32, 64, 128, 256)
    algo.gamma: choice(0.95, 0.98, 0.99, 0.995)
    algo.n_step: choice(1, 3, 5)
    algo.updates: choice(1, 2, 4, 8)
