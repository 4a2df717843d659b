# The arm with the highest upper confidence bound.
_target_: manyhead.pieces.linear.Optimism
name: ucb
scale: auto  # in units of reward; 0 is greedy; auto is the size of the largest reward so far
