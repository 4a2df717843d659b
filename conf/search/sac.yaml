# @package _global_
# SAC's rates, layers, targets and first entropy coefficient.
defaults: [/family/replay_search, _self_]
search:
  space:
    actor.hidden: choice([64, 64], [128, 128], [256, 256])
    algo.tau: tag(log, interval(0.002, 0.05))
    algo.entropy_coeff: tag(log, interval(0.01, 1.0))
