# @package _global_
# Cloning that favours the logged actions with higher returns.
defaults: [/family/offline, _self_, {override /critic: scalar}]
critic: {activation: relu}
algo:
  _target_: manyhead.algos.offline.marwil.MARWIL
  name: marwil
  gamma: 0.99
  beta: 2.0  # 0 is plain cloning
  max_weight: 20
