# A random slate of distinct items with probability ε.
defaults: [epsilon, _self_]
_target_: manyhead.pieces.slates.EpsilonSlate
name: epsilon_slate
