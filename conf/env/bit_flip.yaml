# @package _global_
# Flip 15 bits until they equal a goal, with a sparse reward. For buffer=hindsight.
env: {name: bit_flip, id: "manyhead.envs.toy.bits:BitFlip", kwargs: {bits: 15}}
eval: {count: 20, metric: info/is_success}
