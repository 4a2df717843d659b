# The slate that is worth most, by a choice model and a value for each item.
_target_: manyhead.pieces.slates.SlateActor
name: slate
hidden: [64, 64]
activation: relu
