# @package _global_
# Border's IQN values for any game: algo=iqn env=atari env.id=breakout tuned=iqn_atari.
defaults: [/tuned/iqn/seaquest]
