"""PyTorch operators, which stand for gcompact's calls in a compiled or exported program.

Importing this module registers them. Tracing a call does that, and so does importing gcompact after PyTorch. Otherwise,
import it before `torch.export.load`.
"""

import json
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor

from . import _elements, _gathering, _runs  # noqa: F401
from ._elements import Question
from ._libraries import Torch
from ._outputs import KNOWN_LENGTH, REJECTS, Outputs, results_of

_library = Torch(torch, Tensor)
# A parameter's name, a letter for each of its values, and whether those are a list. The letters say which of the
# operator's arguments holds each value: t for the tensors, i for the integers, and f for the floats.
_Declared = tuple[str, str, bool]

_INPUTS = (
    "str call, Tensor[] arrays, Tensor? mask, Tensor? boundaries, Tensor[] tensors, SymInt[] integers, float[] floats"
)
# Each gives the results, and then the number kept: the first as the length of an empty tensor, the second as a 0-d one.
torch.library.define(
    "gcompact::select",
    f"({_INPUTS}) -> Tensor[]",
    tags=[tag for name, tag in torch.Tag.__members__.items() if name in ("pt2_compliant_tag", "cudagraph_unsafe")],
)
torch.library.define(
    "gcompact::select_padded",
    f"({_INPUTS}, SymInt size, Scalar fill, SymInt position_fill) -> Tensor[]",
    tags=[torch.Tag.pt2_compliant_tag],
)


@lru_cache(maxsize=256)
def _decode(call: str) -> tuple[Question, Outputs, tuple[_Declared, ...]]:
    def frozen(value: Any) -> Any:
        return tuple(map(frozen, value)) if isinstance(value, list) else value

    question, outputs, declared = frozen(json.loads(call))
    return Question(*question), outputs, declared


def _select(
    call: str,
    arrays: list[Tensor],
    mask: Tensor | None,
    boundaries: Tensor | None,
    tensors: list[Tensor],
    integers: list[int],
    floats: list[float],
    size: int | None = None,
    fill: complex = 0,
    position_fill: int = -1,
) -> list[Tensor]:
    question, outputs, declared = _decode(call)
    sources: dict[str, Any] = {"t": iter(tensors), "i": iter(integers), "f": iter(floats)}
    params = {}
    for name, letters, is_list in declared:
        values = [next(sources[letter]) for letter in letters]
        params[name] = values if is_list else values[0]
    results, count = _runs.run(question, outputs, arrays, mask, params, size, (fill, position_fill), boundaries)
    return [*results, arrays[0].new_empty((count, 0)) if size is None else count]


def _shape_results(
    call: str,
    arrays: list[Tensor],
    mask: Tensor | None,
    boundaries: Tensor | None,
    tensors: list[Tensor],
    integers: list[int],
    floats: list[float],
    size: int | None = None,
    fill: complex = 0,
    position_fill: int = -1,
) -> list[Tensor]:
    question, outputs, declared = _decode(call)
    first, names = arrays[0], [name for name, _, _ in declared]
    axes = _elements.count_axes(question, first.ndim, False, None if mask is None else mask.ndim, names)
    rows = [(tuple(array.shape[axes:]), array.dtype) for array in arrays]
    given = None if boundaries is None else (tuple(boundaries.shape), boundaries.dtype)
    new_length = torch.library.get_ctx().new_dynamic_size
    kept = new_length() if size is None else size
    rejects = new_length() if any(kind == REJECTS for kind, _ in outputs) else 0
    results = [
        first.new_empty(shape if kind in KNOWN_LENGTH else (rejects if kind == REJECTS else kept, *shape), dtype=dtype)
        for kind, _, shape, dtype in results_of(outputs, tuple(first.shape[:axes]), rows, given, _library)
    ]
    return [*results, first.new_empty((kept, 0)) if size is None else first.new_empty((), dtype=torch.int64)]


def _refuse_gradients(*_: object) -> None:
    raise RuntimeError("this call of gcompact was traced without gradients; trace it with inputs that require them")


for _name in "gcompact::select", "gcompact::select_padded":
    torch.library.impl(_name, "default", torch._disable_dynamo(_select))
    torch.library.register_fake(_name, _shape_results)
    torch.library.register_autograd(_name, _refuse_gradients)
