# @package _global_
# Recommend 2 of 6 items to a user whose patience clickbait drains.
env: {name: slate, id: "manyhead.envs.toy.slate:Slates"}
eval: {episodes: 200, count: 50}
