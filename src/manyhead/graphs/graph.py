"""Running a tensor function, backward pass and optimiser included, as one graph."""

import logging
import os
import shutil
import subprocess
import sysconfig
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from torch import Tensor, nn
from torch.nn.modules import module as torch_module

from manyhead.batch import Tensors
from manyhead.graphs.lowering import Kernel, capture_cuda, compile_cpu
from manyhead.graphs.reads import Watch, recorded_reads

log = logging.getLogger(__name__)
Value = Tensor | Tensors
Structure = list[list[str] | None]


def compiler_available() -> bool:
    """Whether there is a working C++ compiler, and Python's headers for it."""
    compiler = shutil.which(os.environ.get("CXX", "g++"))
    if compiler is None or not Path(sysconfig.get_path("include"), "Python.h").exists():
        return False
    return subprocess.run([compiler, "--version"], capture_output=True).returncode == 0


class Graph:
    """Calls `function` as it is or, once `compiled` is set, as C++ or as a CUDA graph.

    The function takes tensors or dicts of them, and returns a tuple of such. It may read and
    change the parameters and buffers of `owner` in place, but must not branch on a tensor's values.

    Compiled code has the arguments' shapes and the Python attributes of `owner`'s modules built
    in, and calls no hooks. If one of those changes, the graph says so and runs uncompiled from then
    on. It cannot see a change to anything else, such as a global variable.
    """

    def __init__(self, function: Callable[..., Sequence[Value]], owner: nn.Module) -> None:
        self.function, self.owner = function, owner
        self.compiled = False
        self.use_bfloat16 = False  # for large products on a CPU
        self.fell_back = False  # to uncompiled code, for the rest of the run
        self.siblings: list[Graph] = [self]  # of the same run: if one cannot compile, none tries
        self.seconds = 0.0  # that compiling took
        self._kernel: Kernel | None = None
        self._outputs: Structure = []
        self._signature: Any = None
        self._watch = Watch([])
        self._hooks: list[dict[int, Any]] = []

    def __call__(self, *arguments: Value) -> Any:
        if not self.compiled or self.fell_back:
            return self.function(*arguments)
        tensors = _flatten(arguments)
        signature = _layout(arguments), [(tensor.shape, tensor.dtype) for tensor in tensors]
        if self._kernel is None:
            self._signature, self._hooks = signature, _hook_tables(self.owner)
        if signature != self._signature:
            self._fall_back("the shapes of its inputs have changed")
        if not self.is_current():
            return self.function(*arguments)
        if self._kernel is None:
            self._compile(arguments)
        if self._kernel is None:
            return self.function(*arguments)
        return _unflatten(self._kernel(tensors), self._outputs)

    def _compile(self, arguments: Sequence[Value]) -> None:
        if not any(graph.seconds for graph in self.siblings):
            log.info("Compiling. This can take a minute the first time, and is then cached.")
        began = time.monotonic()
        try:
            with recorded_reads(self.owner.modules()) as reads:
                self._kernel = self._lower(arguments)
        except Exception as error:  # a fault of `function` itself is raised again, uncompiled
            cause = next(iter(str(error).strip().splitlines()), "")[:200]
            self._fall_back(f"compiling failed with {type(error).__name__}: {cause}")
            for graph in self.siblings:
                graph.fell_back |= graph._kernel is None
            return
        finally:
            self.seconds = time.monotonic() - began
        # The algorithm switches `training` itself, and always calls a graph in the same mode.
        self._watch = Watch([read for read in reads if read.name != "training"])

    def is_current(self) -> bool:
        """Whether compiled code still means what `function` does. If not, the graph falls back."""
        if any(self._hooks):
            self._fall_back("a module has a hook")
        elif read := self._watch.changed():
            self._fall_back(f"{type(read.module).__name__}.{read.name} has changed")
        return not self.fell_back

    def _fall_back(self, reason: str) -> None:
        if not self.fell_back:
            log.warning("A compiled step now runs uncompiled, which is slower: %s.", reason)
        self.fell_back = True

    def _lower(self, arguments: Sequence[Value]) -> Kernel:
        inputs = _layout(arguments)

        def flat_function(tensors: list[Tensor]) -> list[Tensor]:
            outputs = self.function(*_unflatten(tensors, inputs))
            self._outputs = _layout(outputs)
            return _flatten(outputs)

        state: list[Tensor] = [*self.owner.parameters(), *self.owner.buffers()]
        examples = [tensor.clone() for tensor in _flatten(arguments)]
        if examples[0].is_cuda:
            return capture_cuda(flat_function, state, examples)
        return compile_cpu(flat_function, state, examples, self.use_bfloat16)


def _hook_tables(owner: nn.Module) -> list[dict[int, Any]]:
    kinds = ("forward_hooks", "forward_pre_hooks", "backward_hooks")
    own = [getattr(module, f"_{kind}") for module in owner.modules() for kind in kinds]
    return own + [getattr(torch_module, f"_global_{kind}") for kind in kinds]


def _layout(values: Sequence[Value]) -> Structure:
    return [list(value) if isinstance(value, dict) else None for value in values]


def _flatten(values: Sequence[Value]) -> list[Tensor]:
    return [
        tensor.contiguous()
        for value in values
        for tensor in (value.values() if isinstance(value, dict) else (value,))
    ]


def _unflatten(tensors: Sequence[Tensor], layout: Structure) -> list[Value]:
    rest = iter(tensors)
    return [next(rest) if keys is None else {key: next(rest) for key in keys} for keys in layout]
