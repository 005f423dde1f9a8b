"""Finds the job and a plan for a question about some arrays, and runs them."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from . import _elements
from ._fields import type_name_of
from ._fill import check_fill
from ._jobs import LONG_LISTS, Job
from ._libraries import Array, Form, library_of
from ._native import HOST, Plan, PredicateError
from ._outputs import Outputs
from ._parameters import SCALAR, Number, Parameter, Parameters
from ._runner import Runner

__all__ = ["check_fill", "count_axes", "job_for", "run"]

# A Question's members, the outputs, the arrays' forms, whether the last is a mask's, and the form of the boundaries.
Request: TypeAlias = tuple[tuple[Any, ...], Outputs, list[Form], bool, Form | None]

_NO_NUMBERS: dict[str, Number] = {}
_MOST_JOBS = 256
_jobs: dict[tuple[Any, ...], Job] = {}


def count_axes(question: tuple[Any, ...], *facts: Any) -> int:
    return _elements.count_axes(_elements.Question(*question), *facts)


def _form_of(array: Array) -> Form:
    return library_of(array.__class__).form_of(array)


def job_for(request: Request, declared: tuple[Parameter, ...], is_cached: bool = True) -> Job:
    question, outputs, forms, has_mask, boundaries = request
    key, first = [question, outputs, has_mask, declared, boundaries and boundaries[:3]], forms[0][3]
    for library, gpu, dtype, shape in forms:
        key += library, gpu, dtype, not getattr(dtype, "metadata", None), shape[1:]  # equality ignores metadata
        # Only a new Job checks the lengths, and with no axes it depends on them.
        is_cached = is_cached and len(shape) > 0 and shape[0] == first[0]
    job = _jobs.get(tuple(key)) if is_cached else None
    if job is None:
        arrays, mask = (forms[:-1], forms[-1]) if has_mask else (forms, None)
        job = Job(question, outputs, arrays, mask, boundaries, declared)
        if is_cached:
            if len(_jobs) >= _MOST_JOBS:
                _jobs.clear()
            _jobs[tuple(key)] = job
    return job


def _with_parameters(request: Request, params: Mapping[str, Any], may_wait: bool) -> tuple[Job, Plan, Parameters]:
    """0-d arrays stay on the GPU, unless the predicate can't be compiled without their values."""
    predicate, (library, gpu, _, _) = request[0][0], request[2][0]
    given = Parameters(params, predicate, library, gpu)
    job = job_for(request, given.declared, given.list_bytes <= LONG_LISTS)
    try:
        if not job.plans.needs_numbers:
            return job, job.plans.take(given.numbers), given
    except PredicateError:
        if not any(kind == SCALAR for _, kind, _, _ in given.declared):
            raise
    given = Parameters(params, predicate, library, HOST)
    other = job_for(request, given.declared, given.list_bytes <= LONG_LISTS)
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
    library_of(arrays[0].__class__).check_untraced()
    taken = None if boundaries is None else _as_taken_in_c(boundaries)
    inputs = arrays if mask is None else [*arrays, mask]
    forms = list(map(_form_of, inputs))
    request = question, outputs, forms, mask is not None, None if taken is None else _form_of(taken)
    if params is None:
        job = job_for(request, ())
        plan, numbers, tables = job.plans.take(_NO_NUMBERS), _NO_NUMBERS, None
    else:
        job, plan, given = _with_parameters(request, params, size is None)
        numbers, tables = given.numbers, given.arrays
    try:
        runner = Runner(job, plan, inputs, forms[0][3][0] if job.has_length else 1)
        if job.needs_extras:
            runner.add_extras(tables or [], taken, size)
        results, count = runner.whole() if size is None else runner.padded(size, fills)
    finally:
        job.plans.idle.append((plan, numbers))
    if boundaries is not None:
        results[-1] = job.library.convert(results[-1], boundaries.dtype)
    return results, count
