# The discrete action that the critic and the measure value most.
_target_: manyhead.pieces.actors.GreedyActor
name: greedy
