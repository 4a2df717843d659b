# The same for chess, with a move's logit read from its two squares.
_target_: manyhead.pieces.searchers.ChessGuide
name: chess
hidden: [32]  # of the value
activation: relu
