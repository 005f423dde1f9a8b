"""A call's `params`, as values that can be a cache's key and be given to a plan."""

import sys
from array import array
from collections.abc import Collection, Mapping
from numbers import Integral, Real
from typing import Any, TypeAlias

from ._libraries import Library, library_of
from ._native import Plan

# A float is spelled in hexadecimal, since 1.0 == 1 and -0.0 == 0.0 would share a key. A list is its items' type and
# their bytes.
Value: TypeAlias = int | str | tuple[str, bytes]
# A name, a value, and the bytes to which it widens a float that it meets, or 0.
Parameter: TypeAlias = tuple[str, Value, int]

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


def _freeze(name: str, value: Any, library: Library) -> Parameter:
    size = 0
    if type(value) is not float and type(value) is not int:
        size = _float_size(name, value, library)
        value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, float):
        return name, value.hex(), size
    if isinstance(value, int):
        if not -(2**63) <= value < 2**64:
            raise ValueError(f"the parameter {name!r} doesn't fit in 64 bits; give it as a float")
        return name, int(value), size
    if not isinstance(value, Collection) or isinstance(value, str | bytes):
        raise TypeError(f"the parameter {name!r} must be a number or a list of numbers, not {type(value).__name__}")
    items = list(value)
    if not size:
        one_of_each_class = dict(zip(map(type, items), items, strict=True)).values()
        size = max([_float_size(name, item, library) for item in one_of_each_class], default=0)
    return name, _freeze_list(name, items), size


def freeze(params: Mapping[str, Any], library: Library) -> tuple[Parameter, ...]:
    if not hasattr(params, "items"):
        raise TypeError("`params` must map names to values, as in {'t': 0.1}")
    return tuple([_freeze(name, value, library) for name, value in params.items()])


def has_long_lists(parameters: tuple[Parameter, ...]) -> bool:
    return sum([len(value[1]) for _, value, _ in parameters if isinstance(value, tuple)]) > 16 << 10


def declare(plan: Plan, parameters: tuple[Parameter, ...]) -> None:
    for name, value, size in parameters:
        if isinstance(value, tuple):
            plan.set_list(name, *value)
        elif isinstance(value, str):
            plan.set_float(name, float.fromhex(value))
        elif value < 0:
            plan.set_integer(name, value)
        else:
            plan.set_unsigned(name, value)
        if size >= 4:
            plan.set_precision(name, f"f{8 * size}")
