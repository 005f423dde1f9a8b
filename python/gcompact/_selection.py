"""A call's arrays and arguments."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import prod
from typing import Any

from . import _runs
from ._compiling import Traced
from ._elements import Axis, as_axes, first_of
from ._fields import type_name_of
from ._libraries import Array, Library, library_of
from ._outputs import Outputs

# An array with up to this many numbers in each element, all on axes before the elements', is tested where it lies.
_MOST_PLANES = 16


def _in_order(names: Sequence[str]) -> tuple[str, ...]:
    if isinstance(names, (set, frozenset)):
        raise TypeError("a set has no order; give `names` as a list, or as 'x,y,z'")
    return tuple(names)


@lru_cache(maxsize=64)
def _is_complex(dtype: Any) -> bool:
    return type_name_of(dtype).startswith("complex")


def _library_of_readable(array: Array) -> Library:
    return library_of(array.__class__).form_of(array)[0]


class Selection:
    """Which elements of some arrays are kept. PyTorch's compiler traces this, and _results.py, as they are."""

    def __init__(
        self,
        data: Any,
        predicate: str | None,
        mask: Array | None,
        invert: bool,
        rows: bool,
        names: str | Sequence[str] | None,
        params: Mapping[str, Any] | None,
        threads: int | None,
        kernel: str | None,
        axis: Axis,
    ) -> None:
        if predicate is not None and not isinstance(predicate, str):
            given = type(predicate).__name__
            raise TypeError(f"the predicate must be a string such as 'x > 0', not {given}; give an array as mask=")
        if isinstance(threads, float):
            raise TypeError(f"`threads` is {threads}; give an integer")
        if threads is not None and threads < 1:
            raise ValueError(f"`threads` is {threads}; give 1 or more, or None for one for each CPU")
        self.runs: Any = _runs
        if type(data) is Traced:
            data, self.runs = data.data, data.runs
        is_dict = isinstance(data, dict)
        is_several = self.is_several = is_dict or isinstance(data, (tuple, list))
        arrays = self.arrays = self.inputs = list(data.values() if is_dict else data) if is_several else [data]
        if not arrays:
            raise ValueError(f"the {type(data).__name__} holds no arrays")
        self.data, self.mask, self.params = data, mask, params
        self.library = library_of(arrays[0].__class__) if self.runs is _runs else self.runs.library

        # Where the elements' axes start in each array, unless they come first in all.
        self.starts: list[int] | None = None
        axes, planes = (None, 0) if axis is None else self._move_to_front(as_axes(axis), is_dict)
        names = names if names is None or isinstance(names, str) else _in_order(names)
        keys, rows = tuple(data) if is_dict else None, is_several or bool(rows)
        # The members of a Question, which would take too long to make.
        self.question = predicate, bool(invert), keys, names, rows, axes, planes, kernel, threads or 0

    def _move_to_front(self, axes: list[int], is_dict: bool) -> tuple[int, int]:
        """Sets the inputs. Returns a Question's `axes` and `planes`."""
        is_traced = self.runs is not _runs
        libraries = [self.library if is_traced else _library_of_readable(array) for array in self.arrays]
        starts = [first_of(axes, array.ndim) for array in self.arrays]
        if not any(starts):
            return len(axes), 0
        self.starts = starts
        self.inputs = [libraries[k].move_to_front(self.arrays[k], starts[k], len(axes)) for k in range(len(starts))]
        first, planes = self.arrays[0], prod(self.arrays[0].shape[: starts[0]])
        if is_dict or is_traced or first.ndim > starts[0] + len(axes) or not 1 < planes <= _MOST_PLANES:
            return len(axes), 0
        # Several arrays with fields of their own would not read as one row.
        if getattr(first.dtype, "names", None) or _is_complex(first.dtype):
            return len(axes), 0
        self.inputs[:1] = first.reshape(planes, *first.shape[starts[0] :])
        return len(axes), planes

    def run(
        self,
        outputs: Outputs,
        size: int | None = None,
        fills: tuple[Any, int] = (0, -1),
        boundaries: Array | None = None,
    ) -> tuple[list[Array], Any]:
        """The results, and the number kept. With `size` that is an array, and the fills pad rows and positions."""
        return self.runs.run(self.question, outputs, self.inputs, self.mask, self.params, size, fills, boundaries)  # type: ignore[no-any-return]

    def count_axes(self) -> int:
        first, mask = self.inputs[0], self.mask
        facts = first.ndim, bool(getattr(first.dtype, "names", None)), None if mask is None else mask.ndim
        return self.runs.count_axes(self.question, *facts, tuple(self.params or ()))  # type: ignore[no-any-return]

    def in_container(self, results: list[Array], chosen: tuple[int, ...] | None = None) -> Any:
        """A result for each array, or each of a dict's that is chosen, held as the arrays were."""
        if not self.is_several:
            return self.library.in_class_of(self.data, results[0])
        numbers = range(len(results)) if chosen is None else chosen
        results = [self.library.in_class_of(self.arrays[k], result) for k, result in zip(numbers, results, strict=True)]
        if not isinstance(self.data, dict):
            return self.data._make(results) if hasattr(self.data, "_make") else type(self.data)(results)
        container, keys = self.data.copy(), list(self.data)
        if chosen is not None:
            container.clear()
        for k, result in zip(numbers, results, strict=True):
            container[keys[k]] = result
        return container
