# @package _global_
# The actor follows the critic's slope, and a few rare losses decide that slope. With ReLU units the
# slope is rough, and the policy is then uneven from state to state. Small smooth networks even it.
actor: {hidden: [64, 64], activation: tanh}
critic: {hidden: [64, 64], activation: silu}
algo: {batch_size: 256}
# With one copy, the threshold falls too low more often. So there are 16 for a million steps, and
# half as many for half the steps, down to 1. That is a 32nd of a rollout length from 512 to 32.
env:
  count: ${manyhead.fraction:0.03125,${manyhead.rollout_length:512,${steps},64}}
