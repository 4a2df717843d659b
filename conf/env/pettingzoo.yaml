# @package _global_
# Your own PettingZoo parallel environment: env.id=package.module, or package.module:Class.
env:
  _target_: manyhead.envs.make.TeamMaker
  name: pettingzoo
  privileged: [_team]
  global_state: true  # show critics and mixers its state(), if it has one
