"""An LSTM over whole sequences, with episodes that may begin at any step.

Autograd through one cell after another multiplies by the input weights, and adds to the gradient
of both weights, once for every step. Here each of those is one product for the whole sequence.
"""

from typing import Any

import torch
from torch import Tensor, nn


def unroll(cell: nn.LSTMCell, rows: Tensor, memory: Tensor, keep: Tensor) -> Tensor:
    """The memory [L, n, 2H] after each of `rows` [L, n, width]; a 0 in `keep` clears it first."""
    drive = nn.functional.linear(rows, cell.weight_ih, cell.bias_ih + cell.bias_hh)
    return _Sequence.apply(drive, cell.weight_hh, memory, keep.to(drive.dtype))


def _plainly(drive: Tensor, weight: Tensor, memory: Tensor, keep: Tensor) -> Tensor:
    """What `_Sequence` computes, in operations that autograd can differentiate twice."""
    memories = []
    for inputs, kept in zip(drive, keep, strict=True):
        output, cell = (memory * kept).chunk(2, -1)
        write, forget, new, show = (inputs + output @ weight.t()).chunk(4, -1)
        cell = forget.sigmoid() * cell + write.sigmoid() * new.tanh()
        memories.append(memory := torch.cat([show.sigmoid() * cell.tanh(), cell], -1))
    return torch.stack(memories)


class _Sequence(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, drive: Tensor, weight: Tensor, memory: Tensor, keep: Tensor
    ) -> Tensor:
        inputs, size = (drive, weight, memory, keep), weight.shape[1]
        # tanh(x) = 2 sigmoid(2x) - 1, so one sigmoid serves all four gates.
        doubling = drive.new_ones(4, size)
        doubling[2] = 2
        gates, weight = drive * doubling.flatten(), (weight * doubling.view(-1, 1)).t().contiguous()
        before, after = (memory.new_empty(len(drive), *memory.shape) for _ in range(2))
        parts = gates, *gates.chunk(4, -1), before, *before.chunk(2, -1), *after.chunk(2, -1)
        for step in zip(*parts, after, keep, strict=True):
            gate, write, forget, new, show, held, last_output, last_cell, output, cell = step[:10]
            torch.mul(memory, step[11], out=held)
            gate.addmm_(last_output, weight).sigmoid_()
            torch.mul(forget, last_cell, out=cell).sub_(write).addcmul_(write, new, value=2)
            torch.mul(show, cell.contiguous().tanh(), out=output)
            memory = step[10]
        context.save_for_backward(*inputs, gates, before, after)
        return after

    @staticmethod
    def backward(context: Any, slope: Tensor) -> tuple[Tensor | None, ...]:
        *inputs, gates, before, after = context.saved_tensors
        if torch.is_grad_enabled():  # a gradient of this gradient is wanted, as by TRPO
            wanted = [each for each in inputs if each.requires_grad]
            found = iter(torch.autograd.grad(_plainly(*inputs), wanted, slope, create_graph=True))
            return tuple(next(found) if each.requires_grad else None for each in inputs)
        _, weight, _, keep = inputs
        size = weight.shape[1]
        write, forget, new, show = gates.chunk(4, -1)
        shown = after[..., size:].contiguous().tanh()
        to_cell = show * (1 - shown.square())
        # How each gate's input moves the cell or, for the last gate, the output. In the loop, each
        # is multiplied by the slope of the loss there.
        to_drive = torch.addcmul(gates, gates, gates, value=-1)
        factors = 2 * new - 1, before[..., size:], 4 * write, shown
        for part, factor in zip(to_drive.chunk(4, -1), factors, strict=True):
            part.mul_(factor)
        by_gate = to_drive.unflatten(-1, (4, size))
        parts = *slope.chunk(2, -1), to_cell, to_drive, by_gate[:, :, :3], by_gate[:, :, 3]
        output = cell = slope.new_zeros(slope.shape[1], size)
        for step in reversed(list(zip(*parts, forget * keep, keep, strict=True))):
            own_output, own_cell, through, drive, cell_gates, output_gate, carried, kept = step
            output = output + own_output
            cell = torch.addcmul(own_cell, output, through).add_(cell)
            cell_gates.mul_(cell.unsqueeze(1))
            output_gate.mul_(output)
            output, cell = (drive @ weight).mul_(kept), cell.mul_(carried)
        to_weight = to_drive.flatten(0, 1).t() @ before[..., :size].flatten(0, 1)
        return to_drive, to_weight, torch.cat([output, cell], -1), None
