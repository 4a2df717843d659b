"""Faster forms of the operators that take most of a compiled update's time on a CPU."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

MOST_FUSED_PRODUCTS = 70_000  # below this, a plain loop beats the call into a matrix library
MOST_FUSED_OUTPUTS = 4
LEAST_BFLOAT16_PRODUCTS = 2**21  # below this, converting costs what bfloat16 saves


def has_bfloat16() -> bool:
    """Whether this CPU multiplies bfloat16 in hardware."""
    return torch.cpu._is_avx512_bf16_supported()


def _product(use_bfloat16: bool, rows: Tensor, weights: Tensor) -> Any:
    is_large = rows.numel() * weights.shape[1] >= LEAST_BFLOAT16_PRODUCTS
    if (
        use_bfloat16
        and is_large
        and rows.dtype == torch.float32
        and min(*rows.shape, *weights.shape) >= 64
    ):
        return torch.mm(rows.bfloat16(), weights.bfloat16()).float()
    return NotImplemented


def _affine(use_bfloat16: bool, bias: Tensor, rows: Tensor, weights: Tensor) -> Any:
    is_small = rows.numel() * weights.shape[1] <= MOST_FUSED_PRODUCTS and len(rows) <= 16
    if is_small or weights.shape[1] <= MOST_FUSED_OUTPUTS:
        return (rows.unsqueeze(1) * weights.t()).sum(-1) + bias
    product = _product(use_bfloat16, rows, weights)
    # Apart from the product, the bias is added in the same loop as the activation.
    return (rows.mm(weights) if product is NotImplemented else product) + bias


def _tanh(values: Tensor) -> Tensor:
    """Within 2e-7 of the library's, in half the time."""
    return 2 * (2 * values).sigmoid() - 1


def rewrites(use_bfloat16: bool) -> dict[Any, Callable[..., Any]]:
    """With `use_bfloat16`, large matrix products are taken in bfloat16."""
    aten = torch.ops.aten
    return {
        aten.mm.default: partial(_product, use_bfloat16),
        aten.addmm.default: partial(_affine, use_bfloat16),
        aten.tanh.default: _tanh,
    }
