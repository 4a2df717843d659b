# @package _global_
# Six favourable bets in a row, for risk over a whole episode. Discrete actions.
env: {name: betting, id: "manyhead.envs.toy.stakes:Betting"}
