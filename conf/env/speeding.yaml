# @package _global_
# Speed pays, but may cost at once. Box actions.
env: {name: speeding, id: "manyhead.envs.risky:Speeding"}
steps: 20_000
