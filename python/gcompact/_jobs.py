"""All that follows from a call's arguments and its arrays' shapes. It is cached, for the sake of short calls."""

import re
from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import Any, TypeAlias

from . import _parameters, _plans, _samples
from ._libraries import Library, Shape
from ._native import HOST
from ._parameters import Parameter

# An array's library, GPU, type and shape.
Form: TypeAlias = tuple[Library, int, Any, Shape]
# The shape and type of a result's rows.
Result: TypeAlias = tuple[Shape, Any]

_QUOTED_NAME = re.compile("`[^`]*`")
# Results that can't be larger than this together get room for every element.
_SMALL_RESULTS = 16 << 20
# Otherwise a sample is counted. But all are counted if the results' rows are this many times as wide as what is tested.
_CHEAP_COUNT = 32


def _device_name(gpu: int) -> str:
    return "the CPU" if gpu == HOST else f"GPU {gpu}"


def _check_same_home(forms: Sequence[Form]) -> None:
    library, gpu, _, _ = forms[0]
    for own_library, own_gpu, _, _ in forms:
        if own_gpu != gpu:
            raise ValueError(
                f"one array is on {_device_name(gpu)} and another on {_device_name(own_gpu)}; move them to one"
            )
        if own_library.module is not library.module:
            names = library.module.__name__, own_library.module.__name__
            raise TypeError("one array is from {} and another from {}; convert them to one library".format(*names))


def _names_a_column(predicate: str | None, dtype: Any) -> bool:
    """In a structured array, $k is a field."""
    return "$" in _QUOTED_NAME.sub("", predicate or "") and not getattr(dtype, "names", None)


def _shape_of_mask(mask: Form) -> Shape:
    library, _, dtype, shape = mask
    if dtype != library.bool and dtype != library.uint8:
        raise TypeError(f"the mask must be bool or uint8, not {dtype}; compare it, as in mask != 0")
    return tuple(shape)


def _shape_of_elements(shape: Shape, by_rows: bool) -> Shape:
    if by_rows and not shape:
        raise ValueError("an array with no axes has no rows; give it one, as with reshape(1)")
    return tuple(shape[:1] if by_rows else shape)


def _namings(arrays: int, keys: tuple[str, ...] | None, names: str | tuple[str, ...] | None) -> Sequence[_plans.Naming]:
    if keys is None:
        columns = tuple(name.strip() for name in names.split(",")) if isinstance(names, str) else names
        return ["" if columns is None else columns] + [None] * (arrays - 1)
    if names is not None:
        raise ValueError("a dict's keys are its names; leave out `names`")
    if not all(isinstance(key, str) for key in keys):
        raise TypeError("a dict's keys are the names in the predicate, so they must be strings")
    return keys


def _most_bytes_tested(arrays: tuple[_plans.Rows, ...], predicate: str | None, has_mask: bool) -> int:
    """Of each element. A wrong guess costs only time."""
    if predicate is None and has_mask:
        return 0
    named = [rows for rows in arrays if isinstance(rows[2], str) and rows[2] in (predicate or "")]
    return sum(items * dtype.itemsize for dtype, items, _ in named or arrays[:1])


class Job:
    """It never changes, so threads can share it."""

    def __init__(
        self,
        outputs: tuple[int, ...],
        invert: bool,
        forms: tuple[Form, ...],
        mask: Form | None,
        keys: tuple[str, ...] | None,
        predicate: str | None,
        rows: bool,
        names: str | tuple[str, ...] | None,
        parameters: tuple[Parameter, ...],
        kernel: str | None,
    ) -> None:
        _check_same_home(forms + (mask,) if mask else forms)
        self.library, self.gpu, dtype, shape = forms[0]
        if other := next((form[0].device for form in forms if form[0].device != self.library.device), None):
            raise ValueError(f"one array is on {self.library.device} and another on {other}; move them to one")
        by_rows = rows or names is not None or _names_a_column(predicate, dtype)
        self.shape = _shape_of_mask(mask) if mask else _shape_of_elements(shape, by_rows)
        self.count = prod(self.shape)
        self.rows = [(self._row_shape(tuple(shape), bool(mask)), dtype) for _, _, dtype, shape in forms]
        # In a row of each array, and then of the mask.
        self.items = [prod(shape) for shape, _ in self.rows] + ([1] if mask else [])

        namings = _namings(len(forms), keys, names)
        arrays = tuple((dtype, prod(shape), naming) for (shape, dtype), naming in zip(self.rows, namings, strict=True))
        cached = _plans.cached_plan_with_long_lists if _parameters.has_long_lists(parameters) else _plans.cached_plan
        self.plan = cached(arrays, outputs, predicate, bool(mask), invert, parameters, self.gpu, kernel)
        self.can_enqueue = self.gpu != HOST and self.library.orders_by_stream

        positions: list[Result] = [((), self.library.position)]
        self.of_kept = positions if _plans.INDICES in outputs else self.rows
        self.of_rejects = self.rows if _plans.REJECTS in outputs else []
        self.element_size = sum(prod(shape) * dtype.itemsize for shape, dtype in self.of_kept + self.of_rejects)
        self.is_small = self.count * self.element_size <= _SMALL_RESULTS
        self.sampling_steps = self._sampling_steps(bool(mask) + _most_bytes_tested(arrays, predicate, bool(mask)))

    def _row_shape(self, shape: Shape, has_mask: bool) -> Shape:
        if shape[: len(self.shape)] != self.shape:
            whose = "the mask's shape" if has_mask else "the first array's length"
            raise ValueError(f"an array has the shape {shape}, which must begin with {whose}, {self.shape}")
        return shape[len(self.shape) :]

    def _sampling_steps(self, bytes_tested: int) -> tuple[int, ...]:
        """Empty if no sample is to be taken."""
        if self.is_small or self.plan.uses_position() or bytes_tested * _CHEAP_COUNT <= self.element_size:
            return ()
        return _samples.steps_for(self.element_size)


cached_job = lru_cache(maxsize=256)(Job)
