# @package _global_
# Five arms, with a large prize that only exploring finds.
env: {name: wheel_bandit, id: "manyhead.envs.toy.bandits:WheelBandit"}
