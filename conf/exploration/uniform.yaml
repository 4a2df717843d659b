# Any allowed action, whatever the actor prefers.
_target_: manyhead.pieces.exploration.Uniform
name: uniform
