# The return's quantile function, with the level τ as an input.
defaults: [quantile, _self_]
_target_: manyhead.pieces.quantile_critics.ImplicitCritic
name: implicit
feature_layers: 1  # how many of `hidden` come before τ enters
cosine_count: 64
# The τ of the loss, of targets and of acting: uniform draws, or the midpoints of equal bins.
# On-policy algorithms make their targets from the acting τ.
quantile_count: 8
taus: uniform
target_count: 8
target_taus: uniform
acting_count: 32
acting_taus: midpoints
