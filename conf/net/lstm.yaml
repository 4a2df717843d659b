# The same encoder, then an LSTM.
defaults: [auto, _self_]
_target_: manyhead.nets.net.RecurrentNet
name: lstm
cell: lstm
size: 64
sequence_length: 16  # steps that gradients flow back through
previous_action: false  # show it to the network; for Q-learning and QMIX
previous_reward: false  # the same, for Q-learning; `predict` then needs `reward`
