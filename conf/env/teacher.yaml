# @package _global_
# The environment that `teacher` was trained in: the default of algo=distill.
env: {name: teacher, id: teacher}
