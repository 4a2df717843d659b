# Keep the episode sum of a key of `info` under a limit: constraint.key=cost constraint.limit=25.
_target_: manyhead.algos.features.lagrangian.Lagrangian
name: lagrangian
key: cost  # or a list of keys
limit: ???  # or a list, with one for each key
measure: mean  # or cvar, for the mean of the costliest episodes
level: null  # of cvar: the fraction of episodes; null is 0.1
# The error is a fraction of the cost or the limit, and time is a fraction of `steps`.
proportional_gain: 0.5
integral_gain: 15.0
derivative_gain: 0.5
