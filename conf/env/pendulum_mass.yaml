# @package _global_
# Tasks: swing up a pendulum whose mass is between 0.5 and 2.
env: {name: pendulum_mass, id: "manyhead.envs.toy.tasks:PendulumMass"}
