# @package _global_
# A short way past a guard, or a long and safe one. Discrete actions.
env: {name: guarded_maze, id: "manyhead.envs.toy.stakes:GuardedMaze"}
