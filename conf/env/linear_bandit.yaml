# @package _global_
# Four arms that pay a linear function of the context.
env: {name: linear_bandit, id: "manyhead.envs.toy.bandits:LinearBandit"}
