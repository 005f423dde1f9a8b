"""A call's `params`, as values that can be a cache's key and be given to a plan."""

from array import array
from collections.abc import Collection, Mapping
from numbers import Integral, Real
from typing import Any, TypeAlias

from ._native import Plan

# A name and a value. A float is spelled in hexadecimal, since 1.0 == 1 and -0.0 == 0.0 would share a key. A list is
# its items' type and their bytes.
Parameter: TypeAlias = tuple[str, int | str | tuple[str, bytes]]


def _freeze_list(name: str, values: list[Any]) -> tuple[str, bytes]:
    for type_name, code in ("i64", "q"), ("u64", "Q"):
        try:
            return type_name, array(code, values).tobytes()
        except (TypeError, OverflowError):
            continue
    if not all(isinstance(value, Real) for value in values):
        raise TypeError(f"the list {name!r} must hold only numbers; flatten or convert it")
    if any(isinstance(value, Integral) and float(value) != int(value) for value in values):
        raise ValueError(f"no one type of 64 bits holds all of the list {name!r} exactly; split it in two")
    return "f64", array("d", values).tobytes()


def _freeze(name: str, value: Any) -> int | str | tuple[str, bytes]:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float):
        return value.hex()
    if isinstance(value, int):
        if not -(2**63) <= value < 2**64:
            raise ValueError(f"the parameter {name!r} doesn't fit in 64 bits; give it as a float")
        return int(value)
    if isinstance(value, Collection) and not isinstance(value, str | bytes):
        return _freeze_list(name, list(value))
    raise TypeError(f"the parameter {name!r} must be a number or a list of numbers, not {type(value).__name__}")


def freeze(params: Mapping[str, Any]) -> tuple[Parameter, ...]:
    if not hasattr(params, "items"):
        raise TypeError("`params` must map names to values, as in {'t': 0.1}")
    return tuple([(name, _freeze(name, value)) for name, value in params.items()])


def has_long_lists(parameters: tuple[Parameter, ...]) -> bool:
    return sum([len(value[1]) for _, value in parameters if isinstance(value, tuple)]) > 16 << 10


def declare(plan: Plan, parameters: tuple[Parameter, ...]) -> None:
    for name, value in parameters:
        if isinstance(value, tuple):
            plan.set_list(name, *value)
        elif isinstance(value, str):
            plan.set_float(name, float.fromhex(value))
        elif value < 0:
            plan.set_integer(name, value)
        else:
            plan.set_unsigned(name, value)
