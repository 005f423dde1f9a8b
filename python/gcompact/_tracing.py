"""What _runs.py offers, as calls of our operators, for PyTorch's compiler to trace."""

import json
from collections.abc import Mapping, Sequence
from operator import index
from typing import Any

import torch
from torch import Tensor
from torch._dynamo.eval_frame import FrameAction, FrameExecStrategy, set_code_exec_strategy
from torch.fx.experimental.symbolic_shapes import guard_scalar, has_static_value, statically_known_true

from . import _fill, _runs, operators  # noqa: F401
from ._compiling import constant, traceable
from ._libraries import Torch
from ._outputs import EVERY_ARRAY, KEPT, REJECTS, Outputs

_REAL = int, float, torch.SymInt, torch.SymFloat


def _is_array(value: Any) -> bool:
    """The compiler takes a NumPy scalar for one too."""
    return not isinstance(value, _REAL) and hasattr(value, "shape")


class _TracedTorch(Torch):
    def needs_gradient(self, arrays: list[Tensor], fill: Any = 0) -> bool:
        """An operator's fill is a number, so PyTorch must pad with a tensor."""
        return _is_array(fill) or (torch.is_grad_enabled() and any([array.requires_grad for array in arrays]))

    def gather(self, array: Tensor, axis: int, positions: Tensor, fill: Any) -> Tensor:
        if fill is None:
            return torch.ops.gcompact.gather(array, axis, positions, False)
        filling = torch.as_tensor(fill).to(array.device, array.dtype) if _is_array(fill) else array.new_full((), fill)
        if statically_known_true(array.shape[axis] > 0):
            return super().gather(array, axis, positions, filling)
        taken = torch.ops.gcompact.gather(array, axis, positions, True)
        return torch.where(self.is_padding(array, axis, positions), filling, taken)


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
    if not _is_array(fill):
        _check_number(guard_scalar(fill) if isinstance(fill, _REAL) else fill, dtype)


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
    # A copied array stays attached, so that an exported program can't lose its gradient unnoticed.
    copied = [number for kind, number in outputs if kind in (KEPT, REJECTS)]
    arrays = [array if EVERY_ARRAY in copied or k in copied else array.detach() for k, array in enumerate(arrays)]
    inputs = call, arrays, mask, boundaries, by_letter["t"], by_letter["i"], by_letter["f"]
    if size is None:
        results = torch.ops.gcompact.select(*inputs)
        return list(results[:-1]), results[-1].shape[0]
    results = torch.ops.gcompact.select_padded(*inputs, size, *fills)
    return list(results[:-1]), results[-1]
