"""Faster forms of the operators that take most of a compiled update's time on a CPU."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

MOST_FUSED_PRODUCTS = 70_000  # below this, a plain loop beats the call into a matrix library
MOST_FUSED_OUTPUTS = 4
LEAST_BFLOAT16_PRODUCTS = 2**21  # below this, converting costs what bfloat16 saves
LEAST_ONEDNN_PRODUCTS = 2**21  # below this, calling oneDNN costs what it saves


def has_bfloat16() -> bool:
    """Whether this CPU multiplies bfloat16 in hardware."""
    return torch.cpu._is_avx512_bf16_supported()


def onednn_linear() -> Any:
    """Looked up on use, because a torch that was built without oneDNN does not have it."""
    return torch.ops.mkldnn._linear_pointwise.default


def prefers_onednn() -> bool:
    """torch's default library, MKL, uses AVX-512 only on Intel's processors. oneDNN does on all.

    This follows the processor and not a timing, so that a resumed run rounds in the same way.
    """
    is_amd = "AMD" in torch.cpu.get_capabilities()["cpu_name"]
    return is_amd and torch.cpu._is_avx512_supported() and torch.backends.mkldnn.is_available()


def _product(use_bfloat16: bool, rows: Tensor, weights: Tensor) -> Any:
    if rows.dtype != torch.float32:
        return NotImplemented
    products, is_wide = rows.numel() * weights.shape[1], min(*rows.shape, *weights.shape) >= 64
    if use_bfloat16 and is_wide and products >= LEAST_BFLOAT16_PRODUCTS:
        return torch.mm(rows.bfloat16(), weights.bfloat16()).float()
    if products >= LEAST_ONEDNN_PRODUCTS and prefers_onednn():
        return onednn_linear()(rows, weights.t(), None, "none", [], "")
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
