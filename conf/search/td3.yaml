# @package _global_
# TD3's rates, layers, targets and noise.
defaults: [/family/replay_search, _self_]
search:
  space:
    actor.hidden: choice([64, 64], [128, 128], [256, 256])
    algo.tau: tag(log, interval(0.002, 0.05))
    algo.target_noise: interval(0.0, 0.4)
    exploration.std: interval(0.05, 0.5)
