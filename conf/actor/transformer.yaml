# A causal transformer over returns-to-go, observations and actions.
_target_: manyhead.pieces.sequence.SequenceActor
name: transformer
size: 64
layers: 2
heads: 2
context: 10  # steps
longest_episode: 1000  # later steps share the last one's embedding of time
target_return: null  # null is the best in the data
