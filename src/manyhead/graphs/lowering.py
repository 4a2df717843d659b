"""The two back ends of `Graph`. Each takes a function, the state that it may change, and inputs."""

import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor

from manyhead.graphs.rewrites import onednn_linear, rewrites

Kernel = Callable[[list[Tensor]], list[Tensor]]

OPTIONS = {
    "cpp_wrapper": True,  # at these sizes the Python between kernels costs more than they do
    "fallback_random": True,  # draw the same numbers as eager code, from the active stream
    "size_asserts": False,
    # Inductor's patterns would join a product and its bias again, which costs a copy of the result.
    "pattern_matcher": False,
    "cpp_wrapper_build_separate": True,  # the glue needs no optimising, so it compiles sooner
}


@contextmanager
def _undone(state: list[Tensor]) -> Iterator[None]:
    """Tracing really runs the function. Left so, a resumed run would take an extra step."""
    before = [tensor.detach().clone() for tensor in state]
    try:
        with torch.random.fork_rng({tensor.device for tensor in state if tensor.is_cuda}):
            yield
    finally:
        with torch.no_grad():
            for tensor, value in zip(state, before, strict=True):
                tensor.copy_(value)


def _constants_as_inputs(traced: torch.fx.GraphModule) -> list[Tensor]:
    """Makes the first inputs of `traced` of the other tensors that it reads, and returns them.

    Inductor would make inputs of them too, but unseen, and a kernel does not count its arguments.
    """
    inputs: dict[str, torch.fx.Node] = {}
    first = next(iter(traced.graph.nodes))
    for node in traced.graph.find_nodes(op="get_attr"):
        if node.target not in inputs:
            with traced.graph.inserting_before(first):
                inputs[node.target] = traced.graph.placeholder(f"constant{len(inputs)}")
        node.replace_all_uses_with(inputs[node.target])
        traced.graph.erase_node(node)
    constants = [getattr(traced, name).detach() for name in inputs]
    for name in inputs:
        delattr(traced, name)
    return constants


def compile_cpu(
    function: Kernel, state: list[Tensor], examples: list[Tensor], use_bfloat16: bool
) -> Kernel:
    """One C++ function, through Inductor."""
    from torch._inductor.compile_fx import compile_fx, compile_fx_inner
    from torch._inductor.lowering import fallback_handler, lowerings
    from torch.fx.experimental.proxy_tensor import make_fx

    def traceable(*tensors: Tensor) -> list[Tensor]:
        # The tracer knows tensors by identity, so the state's own become inputs of the graph.
        return [output.detach().clone() for output in function(list(tensors[len(state) :]))]

    compiled: list[Any] = []

    def keep(*arguments: Any, **options: Any) -> Any:
        compiled.append(compile_fx_inner(*arguments, **options))
        return compiled[-1]

    with _undone(state):
        traced = make_fx(traceable, rewrites(use_bfloat16))(*state, *examples)
        used = []
        for tensor, node in zip(state, list(traced.graph.nodes), strict=False):
            if node.users:
                used.append(tensor.detach())
            else:
                traced.graph.erase_node(node)
        used = _constants_as_inputs(traced) + used
        for node in traced.graph.nodes:
            node.meta.clear()  # each has a fake mode of its own, which Inductor refuses
        traced.graph.set_codegen(torch.fx.graph.CodeGen())
        traced.recompile()
        # Inductor's own form of this product takes only constant weights.
        operators = [onednn_linear()] if torch.backends.mkldnn.is_available() else []
        plain_call = {op: fallback_handler(op, add_to_fallback_set=False) for op in operators}
        with torch.no_grad(), patch.dict(lowerings, plain_call):
            compile_fx(traced, [*used, *examples], keep, OPTIONS)
    # No input or output aliases another, so the wrappers around the kernel would only cost time.
    call = compiled[0].current_callable
    return lambda tensors: call(used + tensors)


def capture_cuda(function: Kernel, state: list[Tensor], examples: list[Tensor]) -> Kernel:
    """One CUDA graph, which reads its inputs from `examples`."""
    graph, side = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    with _undone(state):
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            for _ in range(3):  # libraries set themselves up on first use, which cannot be captured
                function(examples)
        torch.cuda.current_stream().wait_stream(side)
        with torch.cuda.graph(graph):
            outputs = [output.detach() for output in function(examples)]

    copied: dict[int, tuple[Any, Any]] = {}

    def replay(tensors: list[Tensor]) -> list[Tensor]:
        for place, (example, tensor) in enumerate(zip(examples, tensors, strict=True)):
            # Every minibatch is given the same rollout, which is then copied only once.
            source, version = copied.get(place, (lambda: None, None))
            if source() is not tensor or version != tensor._version:
                example.copy_(tensor)
                copied[place] = weakref.ref(tensor), tensor._version
        graph.replay()
        return [output.clone() for output in outputs]

    return replay
