"""How an array's type and shape become the fields that a predicate sees."""

from collections.abc import Iterator
from math import prod
from typing import Any, TypeAlias

# A name, the C library's type or None if it can't be tested, and an offset in the row.
Field: TypeAlias = tuple[str, str | None, int]

_INTEGERS = {"bool"} | {f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}
_TESTABLE = _INTEGERS | {"float16", "bfloat16", "float32", "float64", "complex64", "complex128"}
_TESTABLE |= {f"float8_{kind}" for kind in ("e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz", "e8m0fnu")}
_MOST_TESTABLE_BYTES = 16 << 20


def type_name_of(dtype: Any) -> str:
    return dtype.name if hasattr(dtype, "name") else str(dtype).removeprefix("torch.")


def _number_type_name(dtype: Any) -> str:
    return type_name_of(dtype) + ("" if getattr(dtype, "isnative", True) else "be")


def mask_type_name(dtype: Any) -> str:
    if type_name_of(dtype) not in _INTEGERS:
        raise TypeError(f"the mask must be of bool or integers, not {dtype}; compare it, as in mask != 0")
    return _number_type_name(dtype)


def table_type_name(name: str, dtype: Any) -> str:
    type_name = type_name_of(dtype)
    if type_name not in _TESTABLE or type_name.startswith("complex"):
        raise TypeError(f"the parameter {name!r} is of {dtype}; convert it to real numbers of at most 64 bits")
    return type_name


def _fields(name: str, dtype: Any, shape: tuple[int, ...], offset: int) -> Iterator[Field]:
    items = prod(shape)
    if items == 0 or dtype.itemsize == 0:
        return
    if getattr(dtype, "subdtype", None):
        yield from _fields(name, dtype.base, shape + dtype.shape, offset)
    elif getattr(dtype, "names", None) and items == 1:
        for own in dtype.names:
            part, start = dtype.fields[own][:2]
            yield from _fields(f"{name}.{own}" if name else own, part, (), offset + start)
    elif type_name_of(dtype) in _TESTABLE and items * dtype.itemsize <= _MOST_TESTABLE_BYTES:
        is_vector = items > 1 or (shape and not type_name_of(dtype).startswith("complex"))
        yield name, _number_type_name(dtype) + (f"[{items}]" if is_vector else ""), offset
    else:
        yield name, None, offset


def fields_of(name: str, dtype: Any, shape: tuple[int, ...]) -> list[Field]:
    """The fields of a row of that shape, under the array's name, which may be empty."""
    return list(_fields(name, dtype, shape, 0))


def check_names(names: tuple[str, ...], items: int) -> None:
    if len(names) != items:
        raise ValueError(f"the names {list(names)} are for rows of {items} numbers; give one for each, as in 'x,y,z'")
    if len(set(names) - {""}) != items:
        raise ValueError(f"the names {list(names)} must all differ, and none may be empty")


def columns_of(names: tuple[str, ...], dtype: Any, items: int) -> list[Field]:
    """The fields of a row whose items have those names."""
    if getattr(dtype, "names", None):
        raise ValueError("a structured array's fields have names already; leave out `names`")
    check_names(names, items)
    return [field for k, name in enumerate(names) for field in _fields(name, dtype, (), k * dtype.itemsize)]


def check_copyable(dtype: Any) -> None:
    if getattr(dtype, "hasobject", False):
        raise TypeError(
            f"an array of {dtype} holds references, which can't be copied as bytes; use a[gcompact.index(...)]"
        )


def check_testable(fields: list[Field], dtype: Any) -> None:
    if fields and not any(type_name for _, type_name, _ in fields):
        raise TypeError(f"rows of {dtype} can't be tested: they must be numbers, of 16 MiB at most; give a mask")
