# Steps are also replayed as if a goal that was reached later had been the aim.
defaults: [uniform, _self_]
_target_: manyhead.buffers.hindsight.HindsightReplay
name: hindsight
goals: 4  # steps replayed with a later goal, for each one replayed with its real goal
