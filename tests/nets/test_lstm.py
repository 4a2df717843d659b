import pytest
import torch

from manyhead.nets.lstm import unroll


def cell_by_cell(cell, rows, memory, keep):
    memories = []
    for row, kept in zip(rows, keep, strict=True):
        memory = torch.cat(cell(row, (memory * kept).chunk(2, -1)), -1)
        memories.append(memory)
    return torch.stack(memories)


@pytest.mark.parametrize("twice", [False, True])
def test_whole_sequences_match_torchs_cell_in_values_and_gradients(twice):
    torch.manual_seed(0)
    cell = torch.nn.LSTMCell(3, 5).double()
    rows = torch.randn(7, 4, 3, dtype=torch.float64, requires_grad=True)
    memory = torch.randn(4, 10, dtype=torch.float64, requires_grad=True)
    keep, weights = torch.rand(7, 4, 1) > 0.3, torch.randn(7, 4, 10)
    inputs, results = [rows, memory, *cell.parameters()], []
    for function in (unroll, cell_by_cell):
        after = function(cell, rows, memory, keep)
        slopes = torch.autograd.grad((after.square() * weights).sum(), inputs, create_graph=twice)
        if twice:
            slopes = torch.autograd.grad(sum(slope.square().sum() for slope in slopes), inputs)
        results.append([after, *slopes])
    torch.testing.assert_close(*results)
