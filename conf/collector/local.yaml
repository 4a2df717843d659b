# Acts in the learner's own process.
_target_: manyhead.collect.group.WorkerGroup
name: local
