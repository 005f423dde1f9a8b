"""PyTorch operators that copy slices by position, and their gradients.

They stand for index_select where a length depends on the data. Inductor's own kernels can fail when that is 0.
"""

from typing import Any

import torch
from torch import Tensor

from ._libraries import Torch

_library = Torch(torch, Tensor)


def _gather(array: Tensor, axis: int, positions: Tensor, is_padded: bool) -> Tensor:
    """With padding, the position -1 gives zeros."""
    return _library.gather(array, axis, positions, 0 if is_padded else None).contiguous()


def _scatter(slices: Tensor, axis: int, positions: Tensor, is_padded: bool, length: int) -> Tensor:
    """Puts them back among zeros."""
    whole = _with_length(slices, axis, length).zero_()
    if length == 0:
        return whole
    if is_padded:
        slices, positions = slices.masked_fill(_library.is_padding(slices, axis, positions), 0), positions.clamp(min=0)
    return whole.index_add_(axis, positions, slices)


def _with_length(array: Tensor, axis: int, length: int) -> Tensor:
    return array.new_empty((*array.shape[:axis], length, *array.shape[axis + 1 :]))


def _remember(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    array, ctx.axis, positions, ctx.is_padded = inputs[:4]
    ctx.length = array.shape[ctx.axis]
    ctx.save_for_backward(positions)


def _gather_backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
    whole = torch.ops.gcompact.scatter(gradient, ctx.axis, *ctx.saved_tensors, ctx.is_padded, ctx.length)
    return whole, None, None, None


def _scatter_backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
    return torch.ops.gcompact.gather(gradient, ctx.axis, *ctx.saved_tensors, ctx.is_padded), None, None, None, None


def _register(name: str, more_inputs: str, run: Any, fake: Any, backward: Any) -> None:
    schema = f"(Tensor array, int axis, Tensor positions, bool is_padded{more_inputs}) -> Tensor"
    torch.library.define(name, schema, tags=[torch.Tag.pt2_compliant_tag])
    torch.library.impl(name, "default", torch._disable_dynamo(run))
    torch.library.register_fake(name, fake)
    torch.library.register_autograd(name, backward, setup_context=_remember)


_register(
    "gcompact::gather",
    "",
    _gather,
    lambda array, axis, positions, _: _with_length(array, axis, positions.shape[0]),
    _gather_backward,
)
_register(
    "gcompact::scatter",
    ", SymInt length",
    _scatter,
    lambda slices, axis, _, __, length: _with_length(slices, axis, length),
    _scatter_backward,
)
