# @package _global_
# A turn-based PettingZoo game for two: env.id=package.module, or package.module:Class.
env: {_target_: manyhead.envs.make.TurnsMaker, name: pettingzoo_turns}
