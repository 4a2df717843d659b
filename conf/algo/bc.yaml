# @package _global_
# Behaviour cloning: make the logged actions likely.
defaults: [/family/offline, _self_]
algo:
  _target_: manyhead.algos.offline.bc.BC
  name: bc
  burn_in: 16  # with memory
