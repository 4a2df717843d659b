# No noise on actions.
_target_: manyhead.pieces.exploration.Exploration
name: none
