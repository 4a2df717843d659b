# @package _global_
# A transformer that acts so as to earn the return that it is asked for.
defaults: [/family/offline, _self_, {override /actor: transformer}, {override /exploration: none}]
steps: 200_000  # sequences drawn
demonstrations: {fading: 100}
algo:
  _target_: manyhead.algos.offline.dt.DecisionTransformer
  name: dt
  batch_size: 64
  gradient_clip: 0.25
