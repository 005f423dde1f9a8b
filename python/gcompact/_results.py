"""What each public function makes of a selection."""

import sys
from typing import Any, cast

from ._libraries import Array, Torch
from ._plans import INDICES, KEPT, MASK, REJECTS, cached_plan
from ._runs import Runner
from ._selection import Selection


def _gather(s: Selection, positions: Array, count: Array | None = None, fill: Any = 0) -> Any:
    """PyTorch copies the rows, so that gradients flow."""
    job = s.job(INDICES)
    tables = [array.reshape(job.count, *shape) for (shape, _), array in zip(job.rows, s.arrays, strict=True)]
    return s.in_container([cast(Torch, s.library).gather(rows, positions, count, fill) for rows in tables])


def kept(s: Selection) -> Any:
    if s.library.needs_gradient(s.arrays):
        return _gather(s, indices(s))
    return s.in_container(Runner(s, s.job(KEPT)).whole())


def is_short_vector(data: Any) -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and type(data) is numpy.ndarray and data.ndim == 1 and data.nbytes < 1 << 20


def kept_of_short_vector(vector: Array, predicate: str) -> Array:
    """What `kept` gives, for a call in which a Selection would take longer than the work."""
    count, dtype = len(vector), vector.dtype
    result = sys.modules["numpy"].empty(count, dtype)
    plan = cached_plan(((dtype, 1, ""),), (KEPT,), predicate)
    result.resize(plan.run(count, [vector], [vector.strides[0]], [result], [count], 1), refcheck=False)
    return result


def kept_padded(s: Selection, size: int, fill: Any) -> tuple[Any, Array]:
    if s.library.needs_gradient(s.arrays):
        positions, count = indices_padded(s, size, 0)
        return _gather(s, positions, count, fill), count
    results, count = Runner(s, s.job(KEPT)).padded(size, fill)
    return s.in_container(results), count


def kept_and_rejects(s: Selection) -> tuple[Any, Any]:
    if s.library.needs_gradient(s.arrays):
        first = kept(s)
        s.invert = not s.invert
        return first, kept(s)
    results = Runner(s, s.job(KEPT, REJECTS)).whole()
    return s.in_container(results[: len(s.arrays)]), s.in_container(results[len(s.arrays) :])


def indices(s: Selection) -> Array:
    job = s.job(INDICES)
    s.library.check_positions(job.count)
    return Runner(s, job).whole()[0]


def indices_padded(s: Selection, size: int, fill: int) -> tuple[Array, Array]:
    results, count = Runner(s, s.job(INDICES)).padded(size, fill)
    return results[0], count


def flags(s: Selection) -> Array:
    job = s.job(MASK)
    buffer = s.library.empty(job.shape, s.library.bool, job.gpu)
    Runner(s, job).run([buffer], [job.count])
    return s.library.finish(buffer)


def number_kept(s: Selection) -> int:
    return Runner(s, s.job()).run([], [])
