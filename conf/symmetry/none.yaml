# @package _global_
# No symmetry, which is the default. It lets a sweep compare both: -m symmetry=none,mirror.
