# A network for each agent of a team, which reads that agent's observation alone.
_target_: manyhead.pieces.teams.TeamActor
name: team
hidden: [64, 64]
activation: relu
share: true  # agents with equal spaces use one network, and are told which of them they are
