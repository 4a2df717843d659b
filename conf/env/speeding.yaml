# @package _global_
# Speed pays, but may cost at once. Box actions.
env: {name: speeding, id: "manyhead.envs.toy.risky:Speeding"}
steps: 20_000
