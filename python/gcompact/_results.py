"""What each public function makes of a selection."""

from typing import Any, cast

from ._fill import check_fill
from ._libraries import Array, Torch, library_of
from ._native import HOST
from ._plans import INDICES, KEPT, MASK, REJECTS, cached_plan_for_vector
from ._runs import Runner
from ._selection import Selection
from ._workspaces import run_and_wait


def _gather(s: Selection, positions: Array, count: Array | None = None, fill: Any = 0) -> Any:
    """PyTorch copies the rows, so that gradients flow."""
    job = s.job(INDICES)
    tables = [array.reshape(job.count, *shape) for (shape, _), array in zip(job.rows, s.arrays, strict=True)]
    return s.in_container([cast(Torch, s.library).gather(rows, positions, count, fill) for rows in tables])


def kept(s: Selection) -> Any:
    if s.library.needs_gradient(s.arrays):
        return _gather(s, indices(s))
    return s.in_container(Runner(s, s.job(KEPT)).whole())


def kept_of_short_vector(data: Any, predicate: str) -> Array | None:
    """What `kept` gives, for a call in which a Selection would take longer than the work. None for other data."""
    if getattr(data, "ndim", 0) != 1:
        return None
    library, gpu = library_of(data.__class__).home_of(data)
    (count,), dtype = data.shape, data.dtype
    if count * dtype.itemsize >= 1 << 20 or "$" in predicate or library.needs_gradient([data]):
        return None
    plan = cached_plan_for_vector(dtype, predicate, gpu)
    rows, stride = library.as_rows(data, count, 1)
    result = library.empty((count,), dtype, gpu)
    batch = count, [library.place_of(rows)], [stride], [library.place_of(result)], [count], 1
    length = plan.run(*batch) if gpu == HOST else run_and_wait(plan, batch, library, gpu)
    return library.in_own_class(library.shorten(result, length))


def kept_padded(s: Selection, size: int, fill: Any) -> tuple[Any, Array]:
    for array in s.arrays:
        check_fill(fill, array.dtype)
    is_tensor = isinstance(s.library, Torch) and isinstance(fill, s.library.module.Tensor)
    if s.library.needs_gradient([*s.arrays, fill] if is_tensor else s.arrays):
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
    check_fill(fill, s.library.final_type(s.library.position))
    results, count = Runner(s, s.job(INDICES)).padded(size, fill)
    return results[0], count


def flags(s: Selection) -> Array:
    job = s.job(MASK)
    buffer = s.library.empty(job.shape, s.library.bool, job.gpu)
    Runner(s, job).run([buffer], [job.count])
    return s.library.finish(buffer)


def number_kept(s: Selection) -> int:
    return Runner(s, s.job()).run([], [])
