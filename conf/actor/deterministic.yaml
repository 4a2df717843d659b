# One continuous action within the bounds.
defaults: [stochastic, _self_]
_target_: manyhead.pieces.actors.DeterministicActor
name: deterministic
