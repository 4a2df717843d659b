# @package _global_
# Breakout on a 10 × 10 screen; env.kwargs.game names another MinAtar game. The minatar extra.
env: {name: minatar_breakout, id: "manyhead.envs.adapters.minatar:MinAtar", kwargs: {game: breakout}}
eval: {count: 20}
