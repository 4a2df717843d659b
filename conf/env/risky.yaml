# @package _global_
# Three routes: safe, best on average, and a long shot. Paid with the choice.
env: {name: risky, id: "manyhead.envs.toy.risky:RiskyRoutes"}
steps: 40_000
eval: {episodes: 200}
