# @package _global_
# Bring a robot arm's gripper to a goal, with a sparse reward. For buffer=hindsight; the envpool extra.
env: {name: fetch_reach, id: FetchReach-v4, backend: envpool}
eval: {count: 20, metric: info/is_success}
