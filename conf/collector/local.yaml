# Acts in the learner's own process.
_target_: manyhead.collect.local.LocalCollector
name: local
