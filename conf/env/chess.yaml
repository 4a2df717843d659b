# @package _global_
# Chess, optionally from a file of positions: env.kwargs.positions=FILE. The chess extra.
env: {name: chess, id: "manyhead.envs.games.chess:Chess", kwargs: {positions: null, max_plies: 200}}
net: {channels: first}
