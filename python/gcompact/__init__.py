"""Keeps the elements of arrays for which a predicate holds, in order and unchanged.

The arrays may be NumPy's, PyTorch's, CuPy's or JAX's, on the CPU or a GPU. The work is done where they are, and results
have their library, device and type. `compact` describes the arguments that all functions share.
"""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict, TypeVar, Unpack, overload

from . import _native, _results, _shortcut
from ._compiling import Traced, can_have_operators, traceable
from ._elements import Axis
from ._native import PredicateError
from ._results import Selected
from ._selection import Selection

__all__ = ["PredicateError", "Selected", "compact", "count", "index", "mask", "partition", "select"]
__version__ = _native.version

if can_have_operators():
    from . import operators  # noqa: F401

_Data = TypeVar("_Data")


class _Options(TypedDict, total=False):
    mask: Any
    invert: bool
    rows: bool
    axis: Axis
    names: str | Sequence[str] | None
    params: Mapping[str, Any] | None
    threads: int | None
    kernel: str | None
    fill: Any


@overload
def compact(data: _Data, predicate: str | None = None, *, size: None = None, **options: Unpack[_Options]) -> _Data: ...
@overload
def compact(
    data: _Data, predicate: str | None = None, *, size: int, **options: Unpack[_Options]
) -> tuple[_Data, Any]: ...
@traceable
def compact(
    data: Any,
    predicate: str | None = None,
    *,
    mask: Any = None,
    invert: bool = False,
    rows: bool = False,
    axis: Axis = None,
    names: str | Sequence[str] | None = None,
    params: Mapping[str, Any] | None = None,
    threads: int | None = None,
    kernel: str | None = None,
    size: int | None = None,
    fill: Any = 0,
) -> Any:
    """The kept elements: `compact(x, "> 0")` is `x[x > 0]`.

    Args:
        data: An array, whose numbers are the elements; or a dict, tuple or list of arrays with one first dimension,
            whose rows are. A dict's keys are names in the predicate, as in "xyz[2] < 9". In a tuple or list, the
            predicate is about the first array. The same container comes back.
        predicate: Such as "0 <= x < 1 and isfinite(y)"; see PREDICATES in `man gcompact`. With neither a predicate nor
            a mask, it is "x != 0".
        mask: An array of bool or integers whose shape begins the data's, as in `a[mask]`. An element must be nonzero
            in it, and pass the predicate too.
        invert: Keep just the elements that would be dropped.
        rows: Take the rows along the first axis as the elements. `names`, a column such as `$1`, a slice or a
            reduction such as `norm` implies it.
        axis: An axis, or a tuple of adjacent ones, of every array. The slices along it are the elements, and the result
            keeps one axis in its place, as with `np.compress`. A mask has those axes' shape.
        names: The columns' names, as "x,y,z" or a sequence.
        params: Values for names in the predicate: numbers, or lists of them for `in`. Each acts as a constant written
            in its place, but a new value needs no new GPU kernel. A NumPy scalar or array keeps its type where the
            data's library would keep it, so np.float64(0.1) is not rounded to meet a NumPy array of float32.
            A 0-d array on the data's GPU is read there. A 1-D array on the data's device can be indexed, as in
            "alive[x]".
        threads: The most to use on the CPU. By default, one for each CPU.
        kernel: "scalar", "avx2", "avx512" or "neon" on the CPU; "fused" or "blelloch" on a GPU. None is the fastest.
        size: Return `(result, count)`: the first `size` kept, padded with `fill`, and a 0-d array with the number kept
            in all. With PyTorch or CuPy this doesn't wait for the GPU, and after one call a graph can capture it.
        fill: The value that pads the result. Every array's type must hold it.

    Raises:
        PredicateError: The predicate's syntax, names or types are wrong.
        ValueError: Shapes or devices differ, or `fill` doesn't fit.
        IndexError: An index is beyond the ends of its table. With `size`, the count is -1 instead.
        TypeError: An array or a parameter is of a type that can't be used.
    """
    if axis is None and type(data) is not Traced and (type(fill) is int or type(fill) is float):
        result = _shortcut.compact(
            data, mask, params, size, fill, (predicate, bool(invert), bool(rows), names, threads, kernel)
        )
        if result is not None:
            return result
    selection = Selection(data, predicate, mask, invert, rows, names, params, threads, kernel, axis)
    return _results.kept(selection) if size is None else _results.kept_padded(selection, size, fill)


@traceable
def select(
    data: Any,
    predicate: str | None = None,
    *,
    values: bool | str | Sequence[str] = True,
    index: bool = False,
    coords: bool = False,
    offsets: Any = None,
    mask: Any = None,
    invert: bool = False,
    rows: bool = False,
    axis: Axis = None,
    names: str | Sequence[str] | None = None,
    params: Mapping[str, Any] | None = None,
    threads: int | None = None,
    kernel: str | None = None,
    size: int | None = None,
    fill: Any = 0,
) -> Selected:
    """The kept elements and where they were, in one pass: a named tuple `(values, index, coords, offsets, count)`.

    Args:
        values: Whether to return the kept elements; or, of a dict, the keys of those to return.
        index: Return their flat positions.
        coords: Return their coordinates, a row for each, as from `argwhere`.
        offsets: A 1-D integer array of positions, such as CSR's `indptr`: return how many are kept before each, in
            its type. True means the start of each slice along the first axis, and the end.
        size: As in `compact`. `index` and `coords` are padded with -1, and `offsets` never pass `size`.

    The other arguments are those of `compact`.
    """
    selection = Selection(data, predicate, mask, invert, rows, names, params, threads, kernel, axis)
    return _results.selected(selection, values, index, coords, offsets, size, fill)


@traceable
def partition(
    data: _Data,
    predicate: str | None = None,
    *,
    mask: Any = None,
    invert: bool = False,
    rows: bool = False,
    axis: Axis = None,
    names: str | Sequence[str] | None = None,
    params: Mapping[str, Any] | None = None,
    threads: int | None = None,
    kernel: str | None = None,
) -> tuple[_Data, _Data]:
    """The kept elements and the others, each in order. The arguments are those of `compact`."""
    return _results.kept_and_rejects(
        Selection(data, predicate, mask, invert, rows, names, params, threads, kernel, axis)
    )


@traceable
def index(
    data: Any,
    predicate: str | None = None,
    *,
    mask: Any = None,
    invert: bool = False,
    rows: bool = False,
    axis: Axis = None,
    names: str | Sequence[str] | None = None,
    params: Mapping[str, Any] | None = None,
    threads: int | None = None,
    kernel: str | None = None,
    size: int | None = None,
    fill: int = 0,
) -> Any:
    """The kept elements' flat positions, as int64 or JAX's default integer. The arguments are those of `compact`."""
    selection = Selection(data, predicate, mask, invert, rows, names, params, threads, kernel, axis)
    return _results.indices(selection, size, fill)


@traceable
def mask(
    data: Any,
    predicate: str | None = None,
    *,
    mask: Any = None,
    invert: bool = False,
    rows: bool = False,
    axis: Axis = None,
    names: str | Sequence[str] | None = None,
    params: Mapping[str, Any] | None = None,
    threads: int | None = None,
    kernel: str | None = None,
) -> Any:
    """Whether each element is kept, as bool in the elements' shape. The arguments are those of `compact`."""
    return _results.flags(Selection(data, predicate, mask, invert, rows, names, params, threads, kernel, axis))


@traceable
def count(
    data: Any,
    predicate: str | None = None,
    *,
    mask: Any = None,
    invert: bool = False,
    rows: bool = False,
    axis: Axis = None,
    names: str | Sequence[str] | None = None,
    params: Mapping[str, Any] | None = None,
    threads: int | None = None,
    kernel: str | None = None,
) -> int:
    """How many elements are kept. The arguments are those of `compact`."""
    kept: int = Selection(data, predicate, mask, invert, rows, names, params, threads, kernel, axis).run(())[1]
    return kept
