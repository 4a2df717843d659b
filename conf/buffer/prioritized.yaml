# Steps with larger errors are replayed more often.
defaults: [uniform, _self_]
_target_: manyhead.buffers.replay.PrioritizedReplay
name: prioritized
alpha: 0.6  # the power of the error
beta: 0.4  # the power of the correcting weight; it moves linearly to final_beta
final_beta: 1.0
anneal_steps: null  # environment steps by which it gets there; null follows `steps`
normalize: batch  # weights are divided by the largest in the batch, or in all of the buffer
