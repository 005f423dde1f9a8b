"""Finds the job and a plan for a question about some arrays, and runs them."""

from collections.abc import Mapping
from typing import Any

from . import _elements
from ._fields import type_name_of
from ._fill import check_fill
from ._jobs import LONG_LISTS, Job, cached_job
from ._libraries import Array, Form, library_of
from ._native import HOST, PredicateError
from ._outputs import Outputs
from ._parameters import SCALAR, Number, Parameters
from ._runner import Runner

__all__ = ["check_fill", "count_axes", "run"]

_NO_NUMBERS: dict[str, Number] = {}


def count_axes(question: tuple[Any, ...], *facts: Any) -> int:
    return _elements.count_axes(_elements.Question(*question), *facts)


def _form_of(array: Array) -> Form:
    return library_of(array.__class__).form_of(array)


def _job_with(given: Parameters, key: tuple[Any, ...]) -> Job:
    find: Any = Job if given.list_bytes > LONG_LISTS else cached_job
    job: Job = find(*key, given.declared)
    return job


def _with_parameters(key: tuple[Any, ...], params: Mapping[str, Any], may_wait: bool) -> tuple[Job, Any, Parameters]:
    """0-d arrays stay on the GPU, unless the predicate can't be compiled without their values."""
    predicate, (library, gpu, _, _) = key[0][0], key[2][0]
    given = Parameters(params, predicate, library, gpu)
    job = _job_with(given, key)
    try:
        if not job.plans.needs_numbers:
            return job, job.plans.take(given.numbers), given
    except PredicateError:
        if not any(kind == SCALAR for _, kind, _, _ in given.declared):
            raise
    given = Parameters(params, predicate, library, HOST)
    other = _job_with(given, key)
    plan = other.plans.take(given.numbers)
    job.plans.needs_numbers = True
    if not may_wait:
        raise ValueError("with `size` a call can't wait for the values that this predicate needs; give Python numbers")
    return other, plan, given


def _as_taken_in_c(boundaries: Array) -> Array:
    """Dense int32 or int64. An offset is no larger than its boundary, so it will fit in the type that was given."""
    library, _, dtype, shape = _form_of(boundaries)
    if not type_name_of(dtype).startswith(("int", "uint")):
        raise TypeError(f"`offsets` must be integers, not {dtype}")
    if len(shape) != 1:
        raise ValueError(f"`offsets` has the shape {tuple(shape)}; give a 1-D array of positions, or True")
    taken = library.convert(boundaries, dtype if dtype == library.type_named("int32") else library.type_named("int64"))
    # Those above INT64_MAX have turned negative.
    return taken if type_name_of(dtype) != "uint64" else (taken | taken >> 63) & (2**63 - 1)


def run(
    question: tuple[Any, ...],
    outputs: Outputs,
    arrays: list[Array],
    mask: Array | None,
    params: Mapping[str, Any] | None,
    size: int | None,
    fills: tuple[Any, int],
    boundaries: Array | None,
) -> tuple[list[Array], Any]:
    """As Selection.run. `question` has the members of a Question."""
    taken = None if boundaries is None else _as_taken_in_c(boundaries)
    key = (
        question,
        outputs,
        tuple(map(_form_of, arrays)),
        None if mask is None else _form_of(mask),
        None if taken is None else _form_of(taken),
    )
    if params is None:
        job = cached_job(*key, ())
        plan, numbers, tables = job.plans.take(_NO_NUMBERS), _NO_NUMBERS, None
    else:
        job, plan, given = _with_parameters(key, params, size is None)
        numbers, tables = given.numbers, given.arrays
    try:
        runner = Runner(job, plan, arrays if mask is None else [*arrays, mask])
        if job.needs_extras:
            runner.add_extras(tables or [], taken, size)
        results, count = runner.whole() if size is None else runner.padded(size, fills)
    finally:
        job.plans.idle.append((plan, numbers))
    if boundaries is not None:
        results[-1] = job.library.convert(results[-1], boundaries.dtype)
    return results, count
