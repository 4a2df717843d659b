# @package _global_
# No bonus, which is the default. It lets a sweep compare both: -m bonus=none,rnd.
