# The arm with the highest upper confidence bound.
_target_: manyhead.pieces.linear.Optimism
name: ucb
scale: 1.0  # in units of reward; 0 is greedy
