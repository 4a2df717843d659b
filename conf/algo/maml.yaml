# @package _global_
# Weights from which one policy-gradient step fits a new task.
defaults: [/family/meta, _self_]
steps: 5_000_000
env: {count: 100}
eval: {count: 10}  # eval.episodes is the number of tasks
algo:
  _target_: manyhead.algos.meta.maml.MAML
  name: maml
  copies_per_task: 10
  steps_per_env: 200  # of each rollout; make it an episode's length
  inner_learning_rate: 0.1
