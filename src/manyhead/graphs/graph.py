"""Running a tensor function, backward pass and optimiser included, as one graph."""

import os
import shutil
import subprocess
import sysconfig
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from manyhead.batch import Tensors
from manyhead.graphs.lowering import Kernel, capture_cuda, compile_cpu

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
    change the parameters and buffers of `owner` in place. Everything else that it reads is frozen
    at the first compiled call, and so are the shapes, so it must not branch on a tensor's values.
    """

    def __init__(self, function: Callable[..., Sequence[Value]], owner: nn.Module) -> None:
        self.function, self.owner = function, owner
        self.compiled = self.use_bfloat16 = False  # halved: large products on a CPU use bfloat16
        self._kernel: Kernel | None = None
        self._outputs: Structure = []

    def __call__(self, *arguments: Value) -> Any:
        if not self.compiled:
            return self.function(*arguments)
        if self._kernel is None:
            self._kernel = self._lower(arguments)
        return _unflatten(self._kernel(_flatten(arguments)), self._outputs)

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
