# A random discrete action with probability ε.
_target_: manyhead.pieces.dithering.EpsilonGreedy
name: epsilon
start: 1.0
end: 0.02
decay_steps: 20_000  # environment steps
