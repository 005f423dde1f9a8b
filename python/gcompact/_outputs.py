"""What a run is to write."""

from typing import Any, NamedTuple, TypeAlias

from ._libraries import Shape

# The values of gcompact_output.
KEPT, REJECTS, INDICES, MASK, SCAN, COORDINATES, OFFSETS = range(7)
EVERY_ARRAY = -1
# The kinds whose length doesn't depend on what is kept.
KNOWN_LENGTH = frozenset({MASK, OFFSETS})

# Each output's kind and, for rows, the array's number.
Outputs: TypeAlias = tuple[tuple[int, int], ...]


class Result(NamedTuple):
    kind: int
    detail: int  # as gcompact_add_output takes it
    shape: Shape  # of a row, or of the whole if its length is known
    dtype: Any


def results_of(
    outputs: Outputs, elements: Shape, rows: list[tuple[Shape, Any]], boundaries: tuple[Shape, Any] | None, library: Any
) -> list[Result]:
    """`elements` is their shape. Without boundaries, offsets are those of the slices along its first axis."""
    results = []
    for kind, array in outputs:
        if kind in (COORDINATES, OFFSETS) and not elements:
            raise ValueError("an element with no axes has no coordinates or offsets; give it one, as with reshape(1)")
        if kind in (KEPT, REJECTS):
            results += [Result(kind, k, *rows[k]) for k in range(len(rows)) if array in (k, EVERY_ARRAY)]
        elif kind == MASK:
            results.append(Result(kind, 0, elements, library.bool))
        elif kind == OFFSETS:
            shape, dtype = boundaries or ((elements[0] + 1,), library.position)
            results.append(Result(kind, dtype.itemsize, shape, dtype))
        else:
            results.append(
                Result(kind, len(elements), (len(elements),) if kind == COORDINATES else (), library.position)
            )
    return results
