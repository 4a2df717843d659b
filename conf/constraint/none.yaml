# @package _global_
# No limit, which is the default. It lets a sweep compare both: -m constraint=none,lagrangian.
