"""What each public function makes of a selection."""

from collections.abc import Iterable, Sequence
from math import prod
from typing import Any, NamedTuple

from ._libraries import Array
from ._outputs import COORDINATES, EVERY_ARRAY, INDICES, KEPT, MASK, OFFSETS, REJECTS
from ._selection import Selection

_KEPT_ROWS, _INDICES = ((KEPT, EVERY_ARRAY),), ((INDICES, 0),)


class Selected(NamedTuple):
    """What `select` returns. Whatever wasn't asked for is None."""

    values: Any
    index: Any
    coords: Any
    offsets: Any
    count: Any


def _needs_gather(s: Selection, arrays: list[Array], fill: Any = 0) -> bool:
    """The array library must copy the rows if they lie across other axes, or if gradients are to flow."""
    return s.starts is not None or s.library.needs_gradient(arrays, fill)


def _gather(
    s: Selection, positions: Array, is_padded: bool = False, fill: Any = 0, chosen: tuple[int, ...] | None = None
) -> Any:
    results, axes = [], s.count_axes()
    for k in range(len(s.arrays)) if chosen is None else chosen:
        array, start = s.arrays[k], 0 if s.starts is None else s.starts[k]
        shape = array.shape
        flat = array.reshape(*shape[:start], prod(shape[start : start + axes]), *shape[start + axes :])
        if is_padded:
            s.runs.check_fill(fill, array.dtype)
        results.append(s.library.gather(flat, start, positions, fill if is_padded else None))
    return s.in_container(results, chosen)


def kept(s: Selection) -> Any:
    if _needs_gather(s, s.arrays):
        return _gather(s, s.run(_INDICES)[0][0])
    return s.in_container(s.run(_KEPT_ROWS)[0])


def kept_padded(s: Selection, size: int, fill: Any) -> tuple[Any, Array]:
    if _needs_gather(s, s.arrays, fill):
        results, count = s.run(_INDICES, size, (0, -1))
        return _gather(s, results[0], True, fill), count
    results, count = s.run(_KEPT_ROWS, size, (fill, -1))
    return s.in_container(results), count


def kept_and_rejects(s: Selection) -> tuple[Any, Any]:
    if _needs_gather(s, s.arrays):
        first = kept(s)
        predicate, invert, *rest = s.question
        s.question = (predicate, not invert, *rest)  # type: ignore[assignment]
        return first, kept(s)
    results, _ = s.run(((KEPT, EVERY_ARRAY), (REJECTS, EVERY_ARRAY)))
    return s.in_container(results[: len(s.arrays)]), s.in_container(results[len(s.arrays) :])


def indices(s: Selection, size: int | None, fill: int) -> Any:
    results, count = s.run(_INDICES, size, (0, fill))
    return results[0] if size is None else (results[0], count)


def flags(s: Selection) -> Array:
    return s.run(((MASK, 0),))[0][0]


def _choose(s: Selection, values: bool | str | Sequence[str]) -> tuple[int, ...] | None:
    """The numbers of the arrays that are wanted, or None for all."""
    if isinstance(values, bool):
        return None if values else ()
    if not isinstance(s.data, dict) or not isinstance(values, Iterable):
        raise TypeError("give `values` as True or False, or for a dict as the keys that are wanted")
    keys, wanted = list(s.data), [values] if isinstance(values, str) else list(values)
    for key in wanted:
        if key not in keys:
            raise ValueError(f"`values` names {key!r}, but the keys are {keys}")
    return tuple([keys.index(key) for key in wanted])


def selected(
    s: Selection,
    values: bool | str | Sequence[str],
    index: bool,
    coords: bool,
    offsets: Any,
    size: int | None,
    fill: Any,
) -> Selected:
    chosen = _choose(s, values)
    numbers = range(len(s.arrays)) if chosen is None else chosen
    needs_gather = len(numbers) > 0 and _needs_gather(s, [s.arrays[k] for k in numbers], fill)
    has_offsets = offsets is not None and offsets is not False
    outputs = [] if needs_gather else [(KEPT, k) for k in numbers]
    for kind, is_wanted in (INDICES, index or needs_gather), (COORDINATES, coords), (OFFSETS, has_offsets):
        if is_wanted:
            outputs.append((kind, 0))
    boundaries = offsets if has_offsets and offsets is not True else None
    results, count = s.run(tuple(outputs), size, (0 if needs_gather else fill, -1), boundaries)

    new_offsets = results.pop() if has_offsets else None
    coordinates = results.pop() if coords else None
    positions = results.pop() if index or needs_gather else None
    if needs_gather:
        rows = _gather(s, positions, size is not None, fill, chosen)
    else:
        rows = None if values is False else s.in_container(results, chosen)
    return Selected(rows, positions if index else None, coordinates, new_offsets, count)
