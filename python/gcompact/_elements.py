"""Which of an array's axes number its elements. The others make up each element's row."""

import re
from collections.abc import Collection, Sequence
from operator import index
from typing import NamedTuple, TypeAlias

Axis: TypeAlias = int | Sequence[int] | None

_QUOTED_NAME = re.compile("`[^`]*`")
_SIGN_OF_ROWS = re.compile(r"\$|(?<![\w.])(?:(x)\s*\[|(any|all|sum|mean|norm|min|max)\b\s*(\()?)")


class Question(NamedTuple):
    """What a call asks, apart from its arrays, its parameters and its outputs. The elements' axes come first."""

    predicate: str | None
    invert: bool
    keys: tuple[str, ...] | None
    names: str | tuple[str, ...] | None
    rows: bool
    axes: int | None  # how many, if the caller said
    planes: int  # so many arrays at the start hold the columns of what the caller gave as one
    kernel: str | None
    threads: int  # 0 for one for each CPU


def _has_second_argument(arguments: str) -> bool:
    depth = 0
    for character in arguments:
        depth += (character in "([") - (character in ")]")
        if depth < 0 or (depth == 0 and character == ","):
            return depth == 0
    return False


def _looks_at_rows(predicate: str, parameters: Collection[str]) -> bool:
    """Whether it has a column, a slice or a reduction."""
    text = _QUOTED_NAME.sub("_", predicate)
    for found in _SIGN_OF_ROWS.finditer(text):
        x, reduction, bracket = found.groups()
        if not bracket and (x or reduction) in parameters:
            continue
        if not (bracket and reduction in ("min", "max") and _has_second_argument(text[found.end() :])):
            return True
    return False


def count_axes(
    question: Question, axes_of_first: int, is_structured: bool, axes_of_mask: int | None, parameters: Collection[str]
) -> int:
    """In a structured array, columns and reductions are about the fields."""
    if question.axes is not None:
        if axes_of_mask not in (None, question.axes):
            raise ValueError(f"the mask has {axes_of_mask} axes, but `axis` names {question.axes}; give it their shape")
        return question.axes
    if axes_of_mask is not None:
        return axes_of_mask
    by_rows = question.rows or question.names is not None
    if not by_rows and (is_structured or not _looks_at_rows(question.predicate or "", parameters)):
        return axes_of_first
    if axes_of_first == 0:
        raise ValueError("an array with no axes has no rows; give it one, as with reshape(1)")
    return 1


def as_axes(axis: int | Sequence[int]) -> list[int]:
    return [index(one) for one in axis] if isinstance(axis, (tuple, list, range)) else [index(axis)]  # type: ignore[arg-type]


def first_of(axes: list[int], axes_of_array: int) -> int:
    """Where those axes start in an array."""
    own = [axis + axes_of_array if axis < 0 else axis for axis in axes]
    if not own or own != list(range(own[0], own[0] + len(own))):
        raise ValueError(f"`axis` is {tuple(axes)}; give one axis, or adjacent ones in order, as in (0, 1)")
    if own[0] < 0 or own[-1] >= axes_of_array:
        raise ValueError(f"`axis` is {tuple(axes)}, but an array has only {axes_of_array} axes")
    return own[0]
