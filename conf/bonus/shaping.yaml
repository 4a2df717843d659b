# Numbers of `info` are added to the reward at first: bonus.weights.KEY=WEIGHT.
_target_: manyhead.algos.features.shaping.Shaping
name: shaping
weights: {}  # by key of `info`
fade: 0.6  # the fraction of `steps` over which they fall to 0
