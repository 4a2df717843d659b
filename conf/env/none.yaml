# @package _global_
# No environment: learn from `dataset`, and evaluate nothing.
env: {name: none, id: none}
