# @package _global_
# Q-learning's rates, layers, targets, replay and exploration.
defaults: [/family/replay_search, _self_]
search:
  space:
    buffer: choice(uniform, prioritized)
    buffer.alpha: interval(0.3, 0.9)
    algo.target_every_updates: choice(25, 100, 500, 2000)
    exploration.end: tag(log, interval(0.01, 0.2))
    exploration.decay_steps: choice(5000, 20000, 100000)
