"""Runs a selection into results, which are allocated before their length is known."""

from math import gcd, isqrt, prod
from operator import index
from typing import Any, TypeAlias

from ._libraries import Array, Shape
from ._native import HOST, Plan
from ._selection import Selection

# The shape and type of a result's rows.
Result: TypeAlias = tuple[Shape, Any]

# Results that can't be larger than this together get room for every element.
SMALL_RESULTS = 16 << 20
# Otherwise one element is sampled for every so many bytes that they might take.
_BYTES_PER_SAMPLE = 64 << 10


def run(s: Selection, plan: Plan, buffers: list[Any], capacities: list[int], step: int = 1, kept: object = 0) -> int:
    """The number kept among every `step`th element; or, given an address for that, it only enqueues."""
    place_of = s.library.place_of
    count = -(-s.count // step)
    arrays, strides = [place_of(rows) for rows, _ in s.rows], [stride * step for _, stride in s.rows]
    outputs = list(map(place_of, buffers))
    if s.gpu == HOST:
        return plan.run(count, arrays, strides, outputs, capacities, s.threads)
    workspace = s.library.empty((plan.workspace_size(count),), s.library.uint8, s.gpu)
    return plan.run(count, arrays, strides, outputs, capacities, 0, s.library.stream(s.gpu), place_of(workspace), kept)


def _sampling_step(element_size: int) -> int:
    """It has no small factor, so as not to keep time with a pattern in the data."""
    step = max(_BYTES_PER_SAMPLE // element_size, 1)
    while gcd(step, 2 * 3 * 5 * 7 * 11 * 13) != 1:
        step += 1
    return step


def _estimate(s: Selection, plan: Plan, element_size: int) -> tuple[int, int]:
    """Numbers that the kept and the rejects are unlikely to pass: a sample's, plus four standard deviations."""
    step = 1 if plan.uses_position() else _sampling_step(element_size)
    kept = run(s, plan, [], [], step)
    rejects = -(-s.count // step) - kept
    if step == 1:
        return kept, rejects
    return min((kept + 4 * isqrt(kept) + 8) * step, s.count), min((rejects + 4 * isqrt(rejects) + 8) * step, s.count)


def run_whole(s: Selection, plan: Plan, of_kept: list[Result], of_rejects: list[Result]) -> list[Array]:
    """Results of their own length. If the estimate falls short, it runs again with the true one."""
    results = of_kept + of_rejects
    element_size = sum([prod(shape) * dtype.itemsize for shape, dtype in results])
    kept_room, rejects_room = (
        (s.count, s.count) if s.count * element_size <= SMALL_RESULTS else _estimate(s, plan, element_size)
    )
    while True:
        capacities = [kept_room] * len(of_kept) + [rejects_room] * len(of_rejects)
        buffers = [
            s.library.empty((room, *shape), dtype, s.gpu)
            for room, (shape, dtype) in zip(capacities, results, strict=True)
        ]
        kept = run(s, plan, buffers, capacities)
        if kept <= kept_room and (not of_rejects or s.count - kept <= rejects_room):
            lengths = [kept] * len(of_kept) + [s.count - kept] * len(of_rejects)
            return list(map(s.library.shorten, buffers, lengths))
        del buffers
        kept_room, rejects_room = kept, s.count - kept


def run_padded(s: Selection, plan: Plan, results: list[Result], size: int, fill: Any) -> tuple[list[Array], Array]:
    """Results of `size` rows, and the number kept as an array. Where it can, it doesn't wait for the GPU."""
    if index(size) < 0:
        raise ValueError(f"`size` is {size}; give 0 or more")
    library = s.library
    library.check_positions(s.count)
    buffers = [library.full((size, *shape), dtype, s.gpu, fill) for shape, dtype in results]
    capacities = [index(size)] * len(buffers)
    if s.gpu != HOST and library.orders_by_stream:
        count = library.empty((), library.int64, s.gpu)
        run(s, plan, buffers, capacities, kept=library.place_of(count))
    else:
        count = library.full((), library.int64, s.gpu, run(s, plan, buffers, capacities))
    return list(map(library.finish, buffers)), library.finish(count)
