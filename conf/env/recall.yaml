# @package _global_
# Name a cue ten steps after seeing it, which needs memory. Discrete, or env.kwargs.continuous=true.
env: {name: recall, id: "manyhead.envs.toy.recall:CueRecall"}
steps: 30_000
eval: {episodes: 100, count: 20}
