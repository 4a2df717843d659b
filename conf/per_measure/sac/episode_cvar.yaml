# @package _global_
# The actor follows the critic's slope, and a few rare losses decide that slope. A wide ReLU critic
# learns each loss by itself, and the actor then steers around them. A small smooth one pools them.
actor: {hidden: [64, 64], activation: tanh}
critic: {hidden: [64, 64], activation: silu}
algo: {batch_size: 256}
# With one copy, the threshold falls too low more often. So there are 16 for a million steps, and
# half as many for half the steps, down to 1. That is a 32nd of a rollout length from 512 to 32.
env:
  count: ${manyhead.fraction:0.03125,${manyhead.rollout_length:512,${steps},64}}
