# @package _global_
# The environment that `dataset` was recorded in: the default, given a dataset.
env: {name: dataset, id: dataset}
