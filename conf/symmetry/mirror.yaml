# The task looks the same in a mirror: symmetry.mirror=module:function.
_target_: manyhead.algos.features.symmetry.Symmetry
name: mirror
mirror: ???  # from (observations, actions) to their mirror images, as batches of tensors
augment: true  # also learn from the mirrored steps
coeff: 0.0  # of a loss that makes the policy itself symmetric
