# @package _global_
# Tasks: walk to a goal that only the reward reveals.
env: {name: point_goal, id: "manyhead.envs.toy.tasks:PointGoal"}
