# A reward for states that are new, by random network distillation.
_target_: manyhead.algos.features.rnd.RND
name: rnd
coeff: 1.0  # its size at first, against the root mean square of the task's rewards
fade: 0.6  # the fraction of `steps` over which it falls to 0
size: 64  # of the two networks' layers
learning_rate: 1.0e-3
