# Learned noise on the weights of a greedy actor's critic.
_target_: manyhead.pieces.dithering.NoisyNets
name: noisy
std: 0.5  # at the start, over the root of a layer's inputs
