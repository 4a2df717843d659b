# The best arm under weights drawn from their posterior.
defaults: [ucb, _self_]
_target_: manyhead.pieces.linear.Thompson
name: thompson
