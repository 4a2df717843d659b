"""Running a tensor function, backward pass and optimiser included, as one compiled graph."""

import os
import shutil
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from manyhead.batch import Tensors

Value = Tensor | Tensors
Layout = list[list[str] | None]

OPTIONS = {
    "cpp_wrapper": True,  # at these sizes the Python between kernels costs more than they do
    "fallback_random": True,  # draw the same numbers as eager code, from the active stream
    "size_asserts": False,
}


def compiler_available() -> bool:
    return shutil.which(os.environ.get("CXX", "g++")) is not None


class Graph:
    """Calls `function` as it is, or compiled once `compiled` is set.

    The function takes tensors or dicts of them, and returns a tuple of such. It may read and
    change the parameters and buffers of `owner` in place. Everything else that it reads is frozen
    at the first compiled call, and so are the shapes, so it must not branch on a tensor's values.
    """

    def __init__(self, function: Callable[..., Sequence[Value]], owner: nn.Module) -> None:
        self.function, self.owner = function, owner
        self.compiled = False
        self._run: Callable[[list[Tensor]], Any] | None = None

    def __call__(self, *arguments: Value) -> Any:
        if not self.compiled:
            return self.function(*arguments)
        if self._run is None:
            self._run = self._compile(arguments)
        return self._run(_flatten(arguments))

    def _compile(self, arguments: Sequence[Value]) -> Callable[[list[Tensor]], Any]:
        from torch._inductor import compile as inductor
        from torch.fx.experimental.proxy_tensor import make_fx

        state = [*self.owner.parameters(), *self.owner.buffers()]
        output_layout: Layout = []

        def flat_function(*tensors: Tensor) -> list[Tensor]:
            # The tracer knows tensors by identity, so the owner's own become inputs of the graph.
            outputs = self.function(*_unflatten(tensors[len(state) :], _layout(arguments)))
            output_layout.extend(_layout(outputs))
            return _flatten(outputs)

        # Tracing really runs the function. Undo that, or a resumed run would take an extra step.
        before = [tensor.detach().clone() for tensor in state]
        examples = [tensor.clone() for tensor in _flatten(arguments)]
        gpus = {tensor.device for tensor in state if tensor.is_cuda}
        with torch.random.fork_rng(gpus):
            traced = make_fx(flat_function)(*state, *examples)
            detached = [tensor.detach() for tensor in state]
            with torch.no_grad():
                for tensor, value in zip(detached, before, strict=True):
                    tensor.copy_(value)
                kernel: Any = inductor(traced, [*detached, *examples], OPTIONS)
        return lambda tensors: _unflatten(kernel(*detached, *tensors), output_layout)


def _layout(values: Sequence[Value]) -> Layout:
    return [list(value) if isinstance(value, dict) else None for value in values]


def _flatten(values: Sequence[Value]) -> list[Tensor]:
    return [
        tensor.contiguous()
        for value in values
        for tensor in (value.values() if isinstance(value, dict) else (value,))
    ]


def _unflatten(tensors: Sequence[Tensor], layout: Layout) -> list[Value]:
    rest = iter(tensors)
    return [next(rest) if keys is None else {key: next(rest) for key in keys} for keys in layout]
