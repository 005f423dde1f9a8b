"""How an array's type and shape become the fields that a predicate sees."""

from collections.abc import Iterator
from math import prod
from typing import Any, TypeAlias

# A name, the C library's type or None if it can't be tested, and an offset in the row.
Field: TypeAlias = tuple[str, str | None, int]

_TESTABLE = {"bool", "float16", "bfloat16", "float32", "float64", "complex64", "complex128"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}
_TESTABLE |= {f"float8_{kind}" for kind in ("e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz", "e8m0fnu")}
_MOST_TESTABLE_BYTES = 16 << 20


def type_name_of(dtype: Any) -> str:
    return dtype.name if hasattr(dtype, "name") else str(dtype).removeprefix("torch.")


def _fields(name: str, dtype: Any, items: int, offset: int) -> Iterator[Field]:
    if items == 0 or dtype.itemsize == 0:
        return
    if getattr(dtype, "subdtype", None):
        yield from _fields(name, dtype.base, items * prod(dtype.shape), offset)
    elif getattr(dtype, "names", None) and items == 1:
        for own in dtype.names:
            part, start = dtype.fields[own][:2]
            yield from _fields(f"{name}.{own}" if name else own, part, 1, offset + start)
    elif type_name_of(dtype) in _TESTABLE and items * dtype.itemsize <= _MOST_TESTABLE_BYTES:
        order = "" if getattr(dtype, "isnative", True) else "be"
        yield name, f"{type_name_of(dtype)}{order}" + (f"[{items}]" if items > 1 else ""), offset
    else:
        yield name, None, offset


def fields_of(name: str, dtype: Any, items: int) -> list[Field]:
    """The fields of a row of `items`, under the array's name, which may be empty."""
    return list(_fields(name, dtype, items, 0))


def columns_of(names: tuple[str, ...], dtype: Any, items: int) -> list[Field]:
    """The fields of a row whose items have those names."""
    if getattr(dtype, "names", None):
        raise ValueError("a structured array's fields have names already; leave out `names`")
    if len(names) != items:
        raise ValueError(f"the names {list(names)} are for rows of {items} numbers; give one for each, as in 'x,y,z'")
    if len(set(names) - {""}) != items:
        raise ValueError(f"the names {list(names)} must all differ, and none may be empty")
    return [field for k, name in enumerate(names) for field in _fields(name, dtype, 1, k * dtype.itemsize)]


def check_copyable(dtype: Any) -> None:
    if getattr(dtype, "hasobject", False):
        raise TypeError(
            f"an array of {dtype} holds references, which can't be copied as bytes; use a[gcompact.index(...)]"
        )


def check_testable(fields: list[Field], dtype: Any) -> None:
    if fields and not any(type_name for _, type_name, _ in fields):
        raise TypeError(f"rows of {dtype} can't be tested: they must be numbers, of 16 MiB at most; give a mask")
