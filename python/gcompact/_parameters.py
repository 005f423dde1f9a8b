"""A call's `params`, parted into what shapes a plan and what only a run needs."""

import re
import sys
from array import array
from collections.abc import Collection, Mapping
from functools import lru_cache
from numbers import Integral, Real
from typing import Any, TypeAlias

from ._fields import table_type_name
from ._libraries import Array, Form, Library, library_of
from ._native import HOST, Plan

INTEGER, FLOAT, LIST, SCALAR, TABLE = range(5)

# A name; a kind; the bytes to which it widens a float that it meets, or 0; and for a list its items' type and bytes, or
# for an array its form without its shape.
Parameter: TypeAlias = tuple[str, int, int, Any]
Number: TypeAlias = int | float

_LIST_CODES = {"i64": "q", "u64": "Q", "f64": "d"}


def _freeze_list(name: str, values: list[Any]) -> tuple[str, bytes]:
    for type_name in "i64", "u64":
        try:
            return type_name, array(_LIST_CODES[type_name], values).tobytes()
        except (TypeError, OverflowError):
            continue
    if not all(isinstance(value, Real) for value in values):
        raise TypeError(f"the list {name!r} must hold only numbers; flatten or convert it")
    if any(isinstance(value, Integral) and float(value) != int(value) for value in values):
        raise ValueError(f"no one type of 64 bits holds all of the list {name!r} exactly; split it in two")
    return "f64", array("d", values).tobytes()


def _numpy_type(name: str, value: Any) -> Any:
    """None if it has none. Raises TypeError if its numbers would lose their meaning in a plain list."""
    dtype: Any = getattr(value, "dtype", None)
    if len(getattr(value, "shape", ())) > 1:
        raise TypeError(f"the parameter {name!r} has several axes; give one column, or flatten it")
    if not hasattr(dtype, "isnative"):
        return None
    if isinstance(value, sys.modules["numpy"].ndarray):
        library_of(value.__class__)  # refuses most subclasses
    if dtype.kind in "mM" or dtype.names or (dtype.kind == "f" and dtype.itemsize > 8):
        raise TypeError(f"the parameter {name!r} is of {dtype}; convert it to plain numbers, in the data's unit")
    return dtype if dtype.kind in "iuf" and not getattr(value, "weak_type", False) else None


def _float_size(name: str, value: Any, library: Library) -> int:
    dtype = _numpy_type(name, value)
    return 0 if dtype is None else library.float_size_for(dtype)


@lru_cache(maxsize=256)
def _is_indexed(name: str, predicate: str) -> bool:
    return re.search(rf"((?<![\w.]){re.escape(name)}|`{re.escape(name)}`)\s*\[", predicate) is not None


class Parameters:
    """The numbers and the arrays are in the order of their declarations."""

    def __init__(self, params: Mapping[str, Any], predicate: str | None, library: Library, scalars_gpu: int) -> None:
        """0-d arrays are left on `scalars_gpu`, unless that is HOST."""
        if not hasattr(params, "items"):
            raise TypeError("`params` must map names to values, as in {'t': 0.1}")
        self.numbers: dict[str, Number] = {}
        self.arrays: list[Array] = []
        self.list_bytes = 0
        declared = []
        for name, value in params.items():
            if type(value) is float:
                self.numbers[name] = value
                declared.append((name, FLOAT, 0, None))
            elif type(value) is not int and _is_indexed(name, predicate or ""):
                declared.append(self._add_table(name, value))
            elif scalars_gpu != HOST and library.is_scalar_on(scalars_gpu, value):
                declared.append(self._add_array(name, SCALAR, value))
            else:
                declared.append(self._add_on_host(name, value, library))
        self.declared: tuple[Parameter, ...] = tuple(declared)

    def _add_array(self, name: str, kind: int, value: Array) -> Parameter:
        form: Form = library_of(value.__class__).form_of(value)
        self.arrays.append(value)
        return name, kind, 0, (*form[:3], ())

    def _add_table(self, name: str, value: Any) -> Parameter:
        if getattr(value, "ndim", None) != 1:
            raise TypeError(
                f"the predicate indexes {name!r}, so give it as a 1-D array of the data's library and device"
            )
        if not getattr(value.dtype, "isnative", True) or not getattr(getattr(value, "flags", None), "aligned", True):
            value = value.astype(value.dtype.newbyteorder("="))
        return self._add_array(name, TABLE, value)

    def _add_on_host(self, name: str, value: Any, library: Library) -> Parameter:
        size = 0
        if type(value) is not int:
            size = _float_size(name, value, library)
            value = value.tolist() if hasattr(value, "tolist") else value
        if isinstance(value, int) and not -(2**63) <= value < 2**64:
            raise ValueError(f"the parameter {name!r} doesn't fit in 64 bits; give it as a float")
        if isinstance(value, int | float):
            self.numbers[name] = value
            return name, INTEGER if isinstance(value, int) else FLOAT, size, None
        if not isinstance(value, Collection) or isinstance(value, str | bytes):
            raise TypeError(f"the parameter {name!r} must be a number or a list of numbers, not {type(value).__name__}")
        items = list(value)
        if not size:
            one_of_each_class = dict(zip(map(type, items), items, strict=True)).values()
            size = max([_float_size(name, item, library) for item in one_of_each_class], default=0)
        self.list_bytes += 8 * len(items)
        return name, LIST, size, _freeze_list(name, items)


def set_number(plan: Plan, name: str, value: Number) -> None:
    if isinstance(value, float):
        plan.set_float(name, value)
    elif value < 0:
        plan.set_integer(name, value)
    else:
        plan.set_unsigned(name, value)


def declare(plan: Plan, declared: tuple[Parameter, ...], numbers: dict[str, Number]) -> None:
    for name, kind, size, detail in declared:
        if kind == LIST:
            plan.set_list(name, *detail)
        elif kind in (SCALAR, TABLE):
            (plan.add_scalar if kind == SCALAR else plan.add_table)(name, table_type_name(name, detail[2]))
        else:
            set_number(plan, name, numbers[name])
        if size >= 4:
            plan.set_precision(name, f"f{8 * size}")
