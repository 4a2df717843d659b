"""Fitting a stored policy to a run in which other observation keys are privileged."""

from itertools import accumulate
from typing import Any

from torch import Tensor

from manyhead.algos.algorithm import Algorithm
from manyhead.envs.spec import Spec
from manyhead.nets.encoder import Encoder
from manyhead.pieces.normalization import ObservationNormalizer

ACTOR, NORMALIZERS = "policy.actor.", "policy.observer.normalizers."
PARTS = f"{ACTOR}input.encoder.parts."


def rewired(stored: dict[str, Any], spec: Spec, algorithm: Algorithm) -> dict[str, Any]:
    """`stored`, the weights of a run on `spec`, arranged for the inputs of `algorithm`'s policy.

    A key that the actor loses reads as 0, which for a normalised key is its mean. A key that it
    gains starts with weights of 0.
    """
    pieces, ours = algorithm.pieces, algorithm.state_dict()
    old, new = (
        pieces.net.reader(each.actor_fields + pieces.measure.fields).encoder
        for each in (spec, algorithm.spec)
    )
    names = ObservationNormalizer(spec, pieces.net.normalize).names, algorithm.policy.observer.names
    weights = _renumbered(stored, ours, NORMALIZERS, *names)
    weights = _renumbered(weights, ours, PARTS, old.names, new.names)
    for key in weights.keys() & ours.keys():
        if key.startswith(ACTOR) and _reads_encoder(key, algorithm):
            weights[key] = _with_columns(weights[key], old, new)
    return weights


def _reads_encoder(key: str, algorithm: Algorithm) -> bool:
    """Whether it is the weight of a recurrent cell's input, or of the actor's first layer."""
    layers = algorithm.policy.actor.named_parameters(prefix=ACTOR.rstrip("."))
    first = next((name for name, _ in layers if not name.startswith(f"{ACTOR}input.")), None)
    return key in (first, f"{ACTOR}input.cell.weight_ih")


def _renumbered(
    stored: dict[str, Any], ours: dict[str, Any], prefix: str, old: list[str], new: list[str]
) -> dict[str, Any]:
    """The list of modules under `prefix` has one for each of `old`; it needs one for each `new`."""
    weights = {key: value for key, value in stored.items() if not key.startswith(prefix)}
    for key in (key for key in ours if key.startswith(prefix)):
        index, _, rest = key.removeprefix(prefix).partition(".")
        name = new[int(index)]
        source = f"{prefix}{old.index(name)}.{rest}" if name in old else None
        if source is None or source in stored:
            weights[key] = ours[key] if source is None else stored[source]
    return weights


def _columns(encoder: Encoder, first: int) -> dict[str, slice]:
    edges = list(accumulate((part.width for part in encoder.parts), initial=first))
    return {name: slice(edges[i], edges[i + 1]) for i, name in enumerate(encoder.names)}


def _with_columns(weight: Tensor, old: Encoder, new: Encoder) -> Tensor:
    """The encoder's output is the last columns of a layer's input; memory may come before."""
    first = weight.shape[-1] - old.width
    if weight.ndim != 2 or first < 0:
        return weight  # of another kind of network, which is refused
    moved = weight.new_zeros(len(weight), first + new.width)
    moved[:, :first] = weight[:, :first]
    before, after = _columns(old, first), _columns(new, first)
    for name in before.keys() & after.keys():
        moved[:, after[name]] = weight[:, before[name]]
    return moved
