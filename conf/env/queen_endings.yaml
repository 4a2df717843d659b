# @package _global_
# Chess: king and queen have two moves to mate a king on the edge. The chess extra.
env: {name: queen_endings, id: "manyhead.envs.games.chess:QueenEndings", kwargs: {max_plies: 3}}
net: {channels: first}
