"""Compiled plans, cached by all that they depend on but the values of their numbers."""

import warnings
from functools import lru_cache
from math import prod
from typing import Any, NamedTuple, TypeAlias

from . import _fields, _parameters
from ._libraries import Shape
from ._native import Plan
from ._parameters import Number, Parameter

# How the predicate sees the items of a row: by one name, by a name each, or not at all.
Naming: TypeAlias = str | tuple[str, ...] | None
# An array's type, the shape of its rows, and their naming.
Rows: TypeAlias = tuple[Any, Shape, Naming]


class Description(NamedTuple):
    arrays: tuple[Rows, ...]
    mask_type: Any  # or None; the mask comes after the arrays
    outputs: tuple[tuple[int, int], ...]  # as gcompact_add_output takes them
    parameters: tuple[Parameter, ...]
    predicate: str | None
    invert: bool
    gpu: int
    kernel: str | None


def _add_rows(plan: Plan, rows: Rows, is_tested: bool) -> None:
    dtype, shape, naming = rows
    _fields.check_copyable(dtype)
    plan.add_rows(prod(shape) * dtype.itemsize)
    if naming is None:
        return
    fields = (
        _fields.fields_of(naming, dtype, shape)
        if isinstance(naming, str)
        else _fields.columns_of(naming, dtype, prod(shape))
    )
    if is_tested:
        _fields.check_testable(fields, dtype)
    for field in fields:
        plan.add_field(*field)


def _make_plan(described: Description, numbers: dict[str, Number]) -> Plan:
    plan = Plan()
    only_one_is_seen = sum(naming is not None for _, _, naming in described.arrays) == 1
    is_tested = only_one_is_seen and (described.predicate is not None or described.mask_type is None)
    for rows in described.arrays:
        _add_rows(plan, rows, is_tested)
    if described.mask_type is not None:
        plan.add_mask(_fields.mask_type_name(described.mask_type))
    for output in described.outputs:
        plan.add_output(*output)
    _parameters.declare(plan, described.parameters, numbers)
    plan.compile(described.predicate, described.invert, described.gpu, described.kernel)
    if described.kernel == "fused" and plan.kernel() != "fused":
        message = "the tested rows are too long for the kernel fused, or the driver can't compile it, so blelloch runs"
        warnings.warn(message, RuntimeWarning, stacklevel=8)
    return plan


class PlanPool:
    """Setting a number changes a plan, so each call at work has one to itself. It appends that to `idle` afterwards."""

    def __init__(self, described: Description) -> None:
        self._described = described
        self.idle: list[tuple[Plan, dict[str, Number]]] = []
        # Set once the plan is known to need the values of its scalars.
        self.needs_numbers = False

    def take(self, numbers: dict[str, Number]) -> Plan:
        try:
            plan, held = self.idle.pop()
        except IndexError:
            plan = None
        if plan is None:
            return _make_plan(self._described, numbers)
        for name, value in numbers.items():
            # Zeros are equal whatever their signs.
            if value is not held[name] and (value != held[name] or value == 0):
                _parameters.set_number(plan, name, value)
        return plan


cached_pool = lru_cache(maxsize=256)(PlanPool)
# Each of these holds much memory, so few are kept.
cached_pool_with_long_lists = lru_cache(maxsize=2)(PlanPool)
