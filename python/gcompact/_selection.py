"""A call's arguments, checked and turned into a plan and rows in memory."""

import re
from collections.abc import Mapping, Sequence
from math import prod
from typing import Any

from . import _parameters, _plans
from ._libraries import Array, Library, Shape, library_of
from ._native import HOST, Plan

_QUOTED_NAME = re.compile("`[^`]*`")


def _device_name(gpu: int) -> str:
    return "the CPU" if gpu == HOST else f"GPU {gpu}"


def _check_same_home(array: Array, library: Library, gpu: int) -> None:
    own_library = library_of(type(array))
    own_gpu = own_library.gpu_of(array)
    if own_gpu != gpu:
        raise ValueError(
            f"one array is on {_device_name(gpu)} and another on {_device_name(own_gpu)}; move them to one"
        )
    if own_library.module is not library.module:
        names = library.module.__name__, own_library.module.__name__
        raise TypeError("one array is from {} and another from {}; convert them to one library".format(*names))


def _split_names(names: str | Sequence[str]) -> tuple[str, ...]:
    return tuple([name.strip() for name in names.split(",")] if isinstance(names, str) else names)


class Selection:
    """Which elements of some arrays are kept."""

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
    ) -> None:
        if predicate is not None and not isinstance(predicate, str):
            raise TypeError(
                f"the predicate must be a string such as 'x > 0', not {type(predicate).__name__}; give an array as mask="
            )
        if threads is not None and threads < 1:
            raise ValueError(f"`threads` is {threads}; give 1 or more, or None for one for each CPU")
        self.data, self.predicate, self.has_mask, self.invert = data, predicate, mask is not None, bool(invert)
        self.parameters = _parameters.freeze(params) if params is not None else ()
        self.threads, self.kernel = threads or 0, kernel

        self.is_several = isinstance(data, (dict, tuple, list))
        self.arrays: list[Array] = (
            list(data.values() if isinstance(data, dict) else data) if self.is_several else [data]
        )
        if not self.arrays:
            raise ValueError(f"the {type(data).__name__} holds no arrays")
        self.library = library_of(type(self.arrays[0]))
        self.gpu = self.library.gpu_of(self.arrays[0])
        for array in self.arrays[1:]:
            _check_same_home(array, self.library, self.gpu)

        by_rows = rows or self.is_several or names is not None or self._names_a_column()
        self.shape = self._shape_of_elements(mask, by_rows)
        self.count = prod(self.shape)
        self._find_rows(mask, self._namings(names))

    def _names_a_column(self) -> bool:
        """In a structured array, $k is a field."""
        text = self.predicate or ""
        return "$" in text and "$" in _QUOTED_NAME.sub("", text) and not getattr(self.arrays[0].dtype, "names", None)

    def _shape_of_elements(self, mask: Array | None, by_rows: bool) -> Shape:
        first = self.arrays[0]
        if mask is not None:
            _check_same_home(mask, self.library, self.gpu)
            if mask.dtype != self.library.bool and mask.dtype != self.library.uint8:
                raise TypeError(f"the mask must be bool or uint8, not {mask.dtype}; compare it, as in mask != 0")
            return tuple(mask.shape)
        if by_rows and first.ndim == 0:
            raise ValueError("an array with no axes has no rows; give it one, as with reshape(1)")
        return tuple(first.shape[:1] if by_rows else first.shape)

    def _namings(self, names: str | Sequence[str] | None) -> Sequence[str | tuple[str, ...] | None]:
        if not isinstance(self.data, dict):
            return ["" if names is None else _split_names(names)] + [None] * (len(self.arrays) - 1)
        if names is not None:
            raise ValueError("a dict's keys are its names; leave out `names`")
        if not all([isinstance(key, str) for key in self.data]):
            raise TypeError("a dict's keys are the names in the predicate, so they must be strings")
        return list(self.data)

    def _find_rows(self, mask: Array | None, namings: Sequence[str | tuple[str, ...] | None]) -> None:
        library, axes = self.library, len(self.shape)
        self.row_shapes: list[Shape] = []
        self.descriptions: list[_plans.Rows] = []
        # The rows may be copies, which must last as long as the run.
        self.rows: list[tuple[object, int]] = []
        for array, naming in zip(self.arrays, namings, strict=True):
            shape = tuple(array.shape)
            if shape[:axes] != self.shape:
                whose = "the mask's shape" if self.has_mask else "the first array's length"
                raise ValueError(f"an array has the shape {shape}, which must begin with {whose}, {self.shape}")
            items = prod(shape[axes:])
            self.row_shapes.append(shape[axes:])
            self.descriptions.append((array.dtype, items, naming))
            self.rows.append(library.as_rows(array, self.count, items))
        if mask is not None:
            self.rows.append(library.as_rows(mask, self.count, 1))

    def plan(self, *outputs: int) -> Plan:
        is_large = self.parameters and _parameters.size_of_lists(self.parameters) > _plans.LONG_LISTS
        cached = _plans.cached_plan_with_long_lists if is_large else _plans.cached_plan
        return cached(
            tuple(self.descriptions),
            outputs,
            self.predicate,
            self.has_mask,
            self.invert,
            self.parameters,
            self.gpu,
            self.kernel,
        )

    def in_container(self, results: list[Array]) -> Any:
        """A result for each array, held as the arrays were."""
        if not self.is_several:
            return results[0]
        if isinstance(self.data, dict):
            container = self.data.copy()
            container.update(zip(self.data, results, strict=True))
            return container
        return self.data._make(results) if hasattr(self.data, "_make") else type(self.data)(results)
