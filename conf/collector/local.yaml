# Acts in the learner's own process.
_target_: manyhead.collect.team.Team
name: local
