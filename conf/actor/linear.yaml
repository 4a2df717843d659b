# A ridge regression of reward for each arm.
_target_: manyhead.pieces.linear.LinearActor
name: linear
ridge: 1.0
