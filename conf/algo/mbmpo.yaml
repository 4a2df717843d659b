# @package _global_
# maml in which each task is a learned model: the policy trains on imagined steps alone.
defaults: [/family/meta, _self_]
steps: 50_000
env: {count: 5}
eval: {count: 20}
algo:
  _target_: manyhead.algos.meta.mbmpo.MBMPO
  name: mbmpo
  steps_per_env: 400
  inner_learning_rate: 0.01
  bounds_coeff: 0.02
  model_count: 5
  model_hidden: [128, 128]
  model_learning_rate: 2.0e-3
  model_batch_size: 128
  model_epochs: 30  # at most, an iteration
  model_patience: 3
  capacity: 100_000  # real steps
  meta_steps: 20  # an iteration
  rollout_count: 32  # in each model
  horizon: 50
