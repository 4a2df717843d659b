# @package _global_
# An OpenSpiel game for two: env.id=NAME, with its parameters in env.kwargs. The games extra.
env: {_target_: manyhead.envs.make.OpenSpielMaker, name: open_spiel}
