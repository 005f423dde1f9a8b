"""What _runs.py offers, as calls of our operators, for PyTorch's compiler to trace."""

import json
from collections.abc import Mapping, Sequence
from operator import index
from typing import Any

import torch
from torch import Tensor
from torch._dynamo.eval_frame import FrameAction, FrameExecStrategy, set_code_exec_strategy
from torch.fx.experimental.symbolic_shapes import has_static_value

from . import _fill, _runs, operators  # noqa: F401
from ._compiling import constant, traceable
from ._libraries import Torch
from ._outputs import KEPT, REJECTS, Outputs


class _TracedTorch(Torch):
    def needs_gradient(self, arrays: list[Tensor], fill: Any = 0) -> bool:
        """An operator's fill is a number, so PyTorch must pad with a tensor."""
        return isinstance(fill, Tensor) or (torch.is_grad_enabled() and any([array.requires_grad for array in arrays]))  # noqa: C419


library = _TracedTorch(torch, Tensor)


@constant
def allows_unknown_lengths() -> bool:
    """Export does, and the setting capture_dynamic_output_shape_ops, and in later versions fullgraph=True."""
    context = torch._guards.TracingContext.try_get()
    shapes = context and context.fake_mode and context.fake_mode.shape_env
    return not shapes or bool(shapes.allow_dynamic_output_shape_ops)


@constant
def run_calls_untraced() -> bool:
    """For calls that end a graph. They all start in the same code, which would be compiled anew for each."""
    set_code_exec_strategy(traceable(print).__code__, FrameExecStrategy(FrameAction.SKIP, FrameAction.SKIP))
    return True


@constant
def _encode(*parts: Any) -> str:
    return json.dumps(parts)


@constant
def count_axes(question: tuple[Any, ...], *facts: Any) -> int:
    return _runs.count_axes(question, *facts)


@constant
def _check_number(fill: complex, dtype: torch.dtype) -> bool:
    _fill.check_fill(fill, dtype)
    return True


def check_fill(fill: Any, dtype: torch.dtype) -> None:
    """A tensor's value is not known yet."""
    if not isinstance(fill, Tensor):
        _check_number(fill, dtype)


def _as_argument(value: Any) -> tuple[str, Any]:
    """The letter of the operator's argument that takes it, and it as that takes it."""
    if isinstance(value, (int, torch.SymInt)):
        return "i", value + 0  # or a bool would stay one
    if not isinstance(value, (float, torch.SymFloat)):
        return "t", torch.as_tensor(value).detach()
    # As a float, one that varies would be compiled in, anew for each value.
    return ("f", value) if has_static_value(value) else ("t", torch.ones((), dtype=torch.float64, device="cpu") * value)


def run(
    question: tuple[Any, ...],
    outputs: Outputs,
    arrays: Sequence[Tensor],
    mask: Tensor | None,
    params: Mapping[str, Any] | None,
    size: int | None,
    fills: tuple[Any, int],
    boundaries: Tensor | None,
) -> tuple[list[Tensor], Any]:
    by_letter: dict[str, list[Any]] = {"t": [], "i": [], "f": []}
    declared = []
    for name, given in (params or {}).items():
        letters, is_list = "", isinstance(given, (list, tuple, set, frozenset, range))
        for value in given if is_list else [given]:
            letter, argument = _as_argument(value)
            by_letter[letter].append(argument)
            letters += letter
        declared.append((name, letters, is_list))
    call = _encode((*question[:-1], index(question[-1])), outputs, tuple(declared))
    if not any([kind in (KEPT, REJECTS) for kind, _ in outputs]):  # noqa: C419
        arrays = [array.detach() for array in arrays]
    inputs = call, list(arrays), mask, boundaries, by_letter["t"], by_letter["i"], by_letter["f"]
    if size is None:
        results = torch.ops.gcompact.select(*inputs)
        return list(results[:-1]), results[-1].shape[0]
    results = torch.ops.gcompact.select_padded(*inputs, size, *fills)
    return list(results[:-1]), results[-1]
