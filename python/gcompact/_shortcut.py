"""The commonest call, by the shortest way: the kept rows of plain, dense arrays, with numbers for parameters.

It gives what _results.py would. On a GPU, the general path's calls take as long as the kernel's launch and wait.
"""

from functools import lru_cache
from typing import Any

from . import _runs
from ._jobs import Job
from ._libraries import Array, Library, library_of
from ._libraries.base import is_worth_copying
from ._native import Plan
from ._outputs import EVERY_ARRAY, KEPT
from ._parameters import FLOAT, INTEGER
from ._runner import SPARE_ROOM, Runner
from ._selection import Selection

_MOST_JOBS = 256
# Each with its recipe for Plan.keep.
_jobs: dict[tuple[Any, ...], tuple[Job, tuple[Any, ...]]] = {}
_NO_NUMBERS: dict[str, Any] = {}


@lru_cache(maxsize=64)
def _library_if_plain(array_class: type) -> Library | None:
    try:
        library = library_of(array_class)
    except TypeError:
        return None
    return library if array_class is library.plain_class else None


def _add_job(key: tuple[Any, ...], selection: Selection, inputs: list[Array]) -> tuple[Job, tuple[Any, ...]]:
    numbers = (selection.params or {}).items()
    declared = tuple((name, FLOAT if type(value) is float else INTEGER, 0, None) for name, value in numbers)
    forms, has_mask = list(map(selection.library.form_of, inputs)), selection.mask is not None
    job = _runs.job_for((selection.question, ((KEPT, EVERY_ARRAY),), forms, has_mask, None), declared)
    steps = job.library.steps([result.dtype for result in job.results], job.gpu)
    if len(_jobs) >= _MOST_JOBS:
        _jobs.clear()
    found = _jobs[key] = job, (*steps, tuple(result.shape for result in job.results), job.gpu, job.threads)
    return found


def _are_plain_numbers(params: dict[str, Any], key: list[Any]) -> bool:
    """Appends their names and types."""
    for name, value in params.items():
        if type(value) is not float and (type(value) is not int or value.bit_length() > 63):
            return False
        key += name, type(value)
    return True


def _run(job: Job, recipe: tuple[Any, ...], plan: Plan, inputs: list[Array], places: list[object]) -> list[Array]:
    length = inputs[0].shape[0]
    count = length * job.slice_count
    room = job.forecast.room(count)
    if room is None or room * job.element_size > SPARE_ROOM or not (done := plan.keep(count, places, room, recipe)):
        return Runner(job, plan, inputs, length).whole()[0]
    results, found = done
    was_right, size = job.forecast.learn(found, count), job.element_size
    if found <= room and (was_right or not is_worth_copying(found * size, room * size)):
        return results
    del done, results
    return Runner(job, plan, inputs, length).exactly(found)[0]


def _run_padded(
    job: Job, recipe: tuple[Any, ...], plan: Plan, inputs: list[Array], places: list[object], size: int, fill: Any
) -> tuple[list[Array], Array]:
    length = inputs[0].shape[0]
    library, count = job.library, length * job.slice_count
    if not (job.can_enqueue and type(size) is int and 0 <= size <= count and type(fill) is int and fill == 0):
        return Runner(job, plan, inputs, length).padded(size, (fill, -1))
    makers, place_of, _, stream_of, row_shapes, gpu, threads = recipe
    results = [make(size, *row_shape) for make, row_shape in zip(makers, row_shapes, strict=True)]
    workspace = library.empty((plan.workspace_size(count),), library.uint8, gpu)
    kept = library.empty((), library.position, gpu)
    batch = count, places, None, list(map(place_of, results)), [size] * len(results), threads, None
    plan.run(*batch, stream_of(gpu), place_of(workspace), place_of(kept), False, True)
    return results, kept


def compact(data: Any, mask: Array | None, params: Any, size: int | None, fill: Any, question: tuple[Any, ...]) -> Any:
    """None if the call is not of that kind. `question` is the predicate, invert, rows, names, threads and kernel."""
    container = type(data)
    is_several = container is dict or container is tuple or container is list
    inputs = [*data.values()] if container is dict else [*data] if is_several else [data]
    if not inputs or (library := _library_if_plain(inputs[0].__class__)) is None:
        return None
    key = [question, tuple(data) if container is dict else len(inputs), is_several]
    if mask is not None:
        inputs.append(mask)
    places, numbers = library.dense_places(inputs, key), _NO_NUMBERS
    if not places or (
        params is not None and not (type(params) is dict and _are_plain_numbers(numbers := params.copy(), key))
    ):
        return None
    try:
        found = _jobs.get(tuple(key))
    except TypeError:  # such as a list of names
        return None
    if found is None:
        predicate, invert, rows, names, threads, kernel = question
        selection = Selection(data, predicate, mask, invert, rows, names, params, threads, kernel, None)
        found = _add_job(tuple(key), selection, inputs)

    job, recipe = found
    plan = job.plans.take(numbers)
    try:
        if size is None:
            results = _run(job, recipe, plan, inputs, places)
        else:
            results, count = _run_padded(job, recipe, plan, inputs, places, size, fill)
    finally:
        job.plans.idle.append((plan, numbers))
    kept = (
        dict(zip(data, results, strict=False))
        if container is dict
        else container(results)
        if is_several
        else results[0]
    )
    return kept if size is None else (kept, count)
