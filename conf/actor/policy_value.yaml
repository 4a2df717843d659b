# Logits and a value, to guide a tree search.
_target_: manyhead.pieces.searchers.PolicyValue
name: policy_value
hidden: [128, 128]
activation: relu
