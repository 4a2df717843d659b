"""Finding out which attributes of some modules a piece of code reads."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from operator import is_not
from typing import Any, NamedTuple

from torch import nn

SCALARS = (bool, int, float, str, type(None))


class Read(NamedTuple):
    module: nn.Module
    name: str
    holder: dict[str, Any]  # the module's attributes, or its buffers
    value: Any  # what `holder` had under `name` at the first read; None for a class attribute


@contextmanager
def recorded_reads(modules: Iterable[nn.Module]) -> Iterator[list[Read]]:
    """Lists the plain attributes and buffers of `modules` that are read inside the block.

    Meanwhile each module has a subclass of its own class, as in `torch.nn.utils.parametrize`.
    """
    reads: list[Read] = []
    seen: set[tuple[int, str]] = set()

    def note(module: nn.Module, name: str) -> None:
        # A slice of a container is a new module of the same subclass, which nobody can change.
        if name.startswith("_") or id(module) not in known or (id(module), name) in seen:
            return
        seen.add((id(module), name))
        holder = module._buffers if name in module._buffers else vars(module)
        if name in holder or isinstance(getattr(type(module), name, note), SCALARS):
            reads.append(Read(module, name, holder, holder.get(name)))

    def recording(cls: Any) -> type:
        def __getattribute__(self: nn.Module, name: str) -> Any:
            note(self, name)
            return cls.__getattribute__(self, name)

        members = {"__getattribute__": __getattribute__, "__module__": cls.__module__}
        return type(cls)(cls.__name__, (cls,), members)

    originals = [(module, type(module)) for module in modules]
    known = {id(module) for module, _ in originals}
    subclasses = {cls: recording(cls) for cls in {cls for _, cls in originals}}
    try:
        for module, cls in originals:
            object.__setattr__(module, "__class__", subclasses[cls])
        yield reads
    finally:
        for module, cls in originals:
            object.__setattr__(module, "__class__", cls)


class Watch:
    """Tells, in a microsecond or two, whether what was read has since been given another value."""

    def __init__(self, reads: list[Read]) -> None:
        self.reads = reads
        self.holders, self.names = [r.holder for r in reads], [r.name for r in reads]
        self.values = [read.value for read in reads]

    def changed(self) -> Read | None:
        if not any(map(is_not, map(dict.get, self.holders, self.names), self.values)):
            return None
        for read in self.reads:
            now = read.holder.get(read.name)
            both_scalars = isinstance(now, SCALARS) and isinstance(read.value, SCALARS)
            if now is not read.value and not (both_scalars and now == read.value):
                return read
        return None
