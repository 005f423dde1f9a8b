"""Compiled plans, cached by all that they depend on. A cached plan never changes, so threads can share it."""

import warnings
from functools import lru_cache
from typing import Any, TypeAlias

from . import _fields, _parameters
from ._native import HOST, Plan
from ._parameters import Parameter

# The values of gcompact_output.
KEPT, REJECTS, INDICES, MASK = range(4)

# How the predicate sees the items of a row: by one name, by a name each, or not at all.
Naming: TypeAlias = str | tuple[str, ...] | None
# An array's type, the items in its rows, and their naming.
Rows: TypeAlias = tuple[Any, int, Naming]


def _add_rows(plan: Plan, rows: Rows, is_tested: bool) -> None:
    dtype, items, naming = rows
    _fields.check_copyable(dtype)
    plan.add_rows(items * dtype.itemsize)
    if naming is None:
        return
    fields = (
        _fields.fields_of(naming, dtype, items) if isinstance(naming, str) else _fields.columns_of(naming, dtype, items)
    )
    if is_tested:
        _fields.check_testable(fields, dtype)
    for field in fields:
        plan.add_field(*field)


def make_plan(
    arrays: tuple[Rows, ...],
    outputs: tuple[int, ...],
    predicate: str | None,
    has_mask: bool = False,
    invert: bool = False,
    parameters: tuple[Parameter, ...] = (),
    gpu: int = HOST,
    kernel: str | None = None,
) -> Plan:
    """KEPT and REJECTS each stand for an output of every array. The mask comes after the arrays."""
    plan = Plan()
    only_one_is_seen = sum(naming is not None for _, _, naming in arrays) == 1
    is_tested = only_one_is_seen and (predicate is not None or not has_mask)
    for rows in arrays:
        _add_rows(plan, rows, is_tested)
    if has_mask:
        plan.add_mask()
    for kind in outputs:
        for number in range(len(arrays) if kind in (KEPT, REJECTS) else 1):
            plan.add_output(kind, number)
    _parameters.declare(plan, parameters)
    plan.compile(predicate, invert, gpu, kernel)
    if kernel == "fused" and plan.kernel() != kernel:
        warnings.warn("the driver can't compile the kernel fused, so blelloch runs", RuntimeWarning, stacklevel=7)
    return plan


cached_plan = lru_cache(maxsize=256)(make_plan)
# Each of these holds much memory, so few are kept.
cached_plan_with_long_lists = lru_cache(maxsize=2)(make_plan)


@lru_cache(maxsize=256)
def cached_plan_for_vector(dtype: Any, predicate: str, gpu: int) -> Plan:
    """Its key is quicker to hash."""
    return make_plan(((dtype, 1, ""),), (KEPT,), predicate, gpu=gpu)
