# @package _global_
# Catch a falling ball, seen only as 8 × 8 pixels.
env: {name: catch, id: "manyhead.envs.toy.catch:Catch"}
eval: {episodes: 100, count: 20}
