"""Refuses a `fill` that a result can't hold. The libraries would wrap, cut or truncate it, each in its own way."""

import re
from functools import lru_cache
from math import inf, nextafter
from typing import Any

from ._fields import type_name_of

# The least magnitudes that round to infinity, or to NaN in a type that has none.
_FLOAT_ENDS = {
    "float8_e4m3fn": nextafter(464.0, inf),
    "float8_e5m2": 61440.0,
    "float8_e4m3fnuz": 248.0,
    "float8_e5m2fnuz": 61440.0,
    "float8_e8m0fnu": 1.5 * 2.0**127,
    "float16": 65520.0,
    "bfloat16": 2.0**128 - 2.0**119,
    "float32": 2.0**128 - 2.0**103,
    "float64": inf,
    "complex64": 2.0**128 - 2.0**103,
    "complex128": inf,
}
_name_of = lru_cache(maxsize=64)(type_name_of)


@lru_cache(maxsize=64)
def _integers_of(type_name: str) -> range | None:
    if not (match := re.fullmatch(r"(u?)int(\d+)", type_name)):
        return range(2) if type_name == "bool" else None
    end = 1 << int(match[2])
    return range(end) if match[1] else range(-end // 2, end // 2)


def _holds(dtype: Any, fill: Any) -> bool:
    """A float may be rounded."""
    if fill is None:
        return False
    if names := getattr(dtype, "names", None):
        is_record = isinstance(fill, tuple) or getattr(getattr(fill, "dtype", None), "names", None)
        if is_record and len(fill) != len(names):
            return False
        return all(_holds(dtype[k].base, fill[k] if is_record else fill) for k in range(len(names)))
    name = _name_of(dtype)
    if hasattr(fill, "tolist"):
        if getattr(getattr(fill, "dtype", None), "kind", "") in ("m", "M"):
            return name.startswith(("datetime", "timedelta"))
        fill = fill.tolist()
    if isinstance(fill, list | tuple):
        return all(_holds(dtype, item) for item in fill)
    if integers := _integers_of(name):
        is_whole = isinstance(fill, int) or (isinstance(fill, float) and fill.is_integer())
        return is_whole and int(fill) in integers
    if name in _FLOAT_ENDS:
        if not isinstance(fill, int | float | complex) or (fill.imag and not name.startswith("complex")):
            return False
        if ("fn" in name and abs(fill) == inf) or (name.endswith("fnu") and fill.real <= 0):
            return False
        return not any(_FLOAT_ENDS[name] <= abs(part) < inf for part in (fill.real, fill.imag))
    if name.startswith(("str", "bytes")):
        room: int = dtype.itemsize // 4 if name.startswith("str") else dtype.itemsize
        return len(fill if isinstance(fill, bytes) else str(fill)) <= room
    return True


def check_fill(fill: Any, dtype: Any) -> None:
    if not (type(fill) is int and fill == 0) and not _holds(dtype, fill):
        raise ValueError(f"a result of {dtype} can't hold the fill {fill!r}; give another, or convert the array")
