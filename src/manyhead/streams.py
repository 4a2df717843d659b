"""Independent random streams, so that evaluating or logging never changes what is learned."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

CPU = torch.device("cpu")


def derive_seed(seed: int, purpose: str) -> int:
    """A 32-bit seed unrelated to those of neighbouring seeds and of other purposes."""
    return int(np.random.SeedSequence([seed, zlib.crc32(purpose.encode())]).generate_state(1)[0])


class RandomStream(nn.Module):
    """Stands in for torch's global generators inside `with stream.active(device):`.

    Code within needs no generator argument, and a user's own layers are covered too.
    """

    def __init__(self, seed: int, purpose: str) -> None:
        super().__init__()
        self.seed = derive_seed(seed, purpose)
        self.states: dict[str, Tensor] = {}  # by kind of device

    @contextmanager
    def active(self, device: torch.device = CPU) -> Iterator[None]:
        generators = {"cpu": torch.default_generator}
        if device.type == "cuda":
            generators["cuda"] = torch.cuda.default_generators[device.index or 0]
        outside = {kind: generator.get_state() for kind, generator in generators.items()}
        for kind, generator in generators.items():
            if kind in self.states:
                generator.set_state(self.states[kind])
            else:
                generator.manual_seed(self.seed)
        try:
            yield
        finally:
            for kind, generator in generators.items():
                self.states[kind] = generator.get_state()
                generator.set_state(outside[kind])

    def get_extra_state(self) -> dict[str, Tensor]:
        return dict(self.states)

    def set_extra_state(self, state: dict[str, Tensor]) -> None:
        self.states = dict(state)
