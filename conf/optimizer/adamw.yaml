# Adam with decoupled weight decay.
_target_: manyhead.optim.adam.AdamW
name: adamw
weight_decay: 0.01  # each step shrinks the weights by this times the rate
