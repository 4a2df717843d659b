# @package _global_
# One agent knows the goal and can only speak; the other can only move. The teams extra.
defaults: [pettingzoo, _self_]
env: {name: speaker_listener, id: mpe2.simple_speaker_listener_v4, global_state: false}
