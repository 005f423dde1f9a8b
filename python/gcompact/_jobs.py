"""All that follows from a call's arguments and its arrays' forms, whatever their length along the first axis."""

from collections.abc import Sequence
from math import prod
from typing import Any

from . import _plans, _samples
from ._elements import Question, count_axes
from ._fields import check_names
from ._forecast import Forecast
from ._libraries import Form, Shape
from ._native import HOST
from ._outputs import COORDINATES, KEPT, KNOWN_LENGTH, MASK, OFFSETS, REJECTS, Outputs, results_of
from ._parameters import LIST, SCALAR, TABLE, Parameter

# All elements are counted, and not a sample, if the results' rows are this many times as wide as what is tested.
_CHEAP_COUNT = 32
LONG_LISTS = 16 << 10


def _device_name(gpu: int) -> str:
    return "the CPU" if gpu == HOST else f"GPU {gpu}"


def _check_same_home(forms: Sequence[Form]) -> None:
    library, gpu, _, _ = forms[0]
    for own_library, own_gpu, _, _ in forms:
        if own_gpu != gpu:
            raise ValueError(
                f"one array is on {_device_name(gpu)} and another on {_device_name(own_gpu)}; move them to one"
            )
        if own_library.module is not library.module:
            names = library.module.__name__, own_library.module.__name__
            raise TypeError("one array is from {} and another from {}; convert them to one library".format(*names))


def _namings(arrays: int, question: Question) -> Sequence[_plans.Naming]:
    keys, names, planes = question.keys, question.names, question.planes
    if keys is not None:
        if names is not None:
            raise ValueError("a dict's keys are its names; leave out `names`")
        if not all(isinstance(key, str) for key in keys):
            raise TypeError("a dict's keys are the names in the predicate, so they must be strings")
        return keys
    columns = tuple(name.strip() for name in names.split(",")) if isinstance(names, str) else names
    if planes and columns is not None:
        check_names(columns, planes)
    seen: Sequence[_plans.Naming] = [""] * max(planes, 1) if columns is None else columns if planes else [columns]
    return [*seen, *[None] * (arrays - len(seen))]


def _most_bytes_tested(described: _plans.Description) -> int:
    """Of each element. A wrong guess costs only time."""
    arrays, predicate = described.arrays, described.predicate
    of_mask: int = 0 if described.mask_type is None else described.mask_type.itemsize
    if predicate is None and of_mask:
        return of_mask
    named = [rows for rows in arrays if isinstance(rows[2], str) and rows[2] in (predicate or "")]
    return of_mask + sum(prod(shape) * dtype.itemsize for dtype, shape, _ in named or arrays[:1])


def _row_shape(shape: Shape, elements: Shape, has_mask: bool) -> Shape:
    if shape[: len(elements)] != elements:
        whose = "the mask's shape" if has_mask else "that of the first array's elements"
        raise ValueError(f"an array has the shape {shape}, which must begin with {whose}, {elements}")
    return shape[len(elements) :]


class Job:
    """Threads can share it."""

    def __init__(
        self,
        asked: tuple[Any, ...],
        outputs: Outputs,
        forms: Sequence[Form],
        mask: Form | None,
        boundaries: Form | None,
        parameters: tuple[Parameter, ...],
    ) -> None:
        question = Question(*asked)
        tables = [detail for _, kind, _, detail in parameters if kind in (SCALAR, TABLE)]
        _check_same_home([*forms, *filter(None, [mask, boundaries]), *tables])
        self.library, self.gpu, dtype, shape = forms[0]
        if other := next((form[0].device for form in forms if form[0].device != self.library.device), None):
            raise ValueError(f"one array is on {self.library.device} and another on {other}; move them to one")
        self.threads = question.threads
        self.can_enqueue = self.gpu != HOST and self.library.orders_by_stream

        names = [name for name, *_ in parameters]
        axes = count_axes(question, len(shape), bool(getattr(dtype, "names", None)), mask and len(mask[3]), names)
        elements = tuple(mask[3] if mask else shape[:axes])
        # The elements' shape after its first axis, and how many that holds. With no axes, there is one element.
        self.has_length, self.slice_shape, self.slice_count = bool(elements), elements[1:], prod(elements[1:])
        rows = [(_row_shape(tuple(shape), elements, bool(mask)), dtype) for _, _, dtype, shape in forms]
        self.results = results_of(
            outputs, elements, rows, boundaries and (tuple(boundaries[3]), boundaries[2]), self.library
        )
        kinds = {result.kind for result in self.results}
        self.has_rejects, self.has_positions = REJECTS in kinds, bool(kinds - {KEPT, REJECTS, MASK})
        self.has_known_lengths = kinds <= KNOWN_LENGTH
        self.needs_extras = bool(tables or kinds & {COORDINATES, OFFSETS})

        # An array that is neither seen nor copied is left out of the plan.
        namings, copied = _namings(len(forms), question), {r.detail for r in self.results if r.kind in (KEPT, REJECTS)}
        if mask and question.predicate is None:
            namings = [None] * len(forms)
        used = [k for k in range(len(forms)) if namings[k] is not None or k in copied]
        # The number of each input that a run reads, and the items in its rows. The mask follows the arrays.
        self.inputs = [(k, prod(rows[k][0])) for k in used] + ([(len(forms), 1)] if mask else [])
        described = _plans.Description(
            tuple((rows[k][1], rows[k][0], namings[k]) for k in used),
            mask and mask[2],
            tuple(
                (kind, used.index(detail) if kind in (KEPT, REJECTS) else detail) for kind, detail, _, _ in self.results
            ),
            parameters,
            question.predicate,
            question.invert,
            self.gpu,
            question.kernel,
        )
        list_bytes = sum(len(detail[1]) for _, kind, _, detail in parameters if kind == LIST)
        self.plans = (_plans.cached_pool_with_long_lists if list_bytes > LONG_LISTS else _plans.cached_pool)(described)

        self.element_size = sum(prod(r.shape) * r.dtype.itemsize for r in self.results if r.kind not in KNOWN_LENGTH)
        is_worth_sampling = _most_bytes_tested(described) * _CHEAP_COUNT > self.element_size > 0
        self.sampling_steps = _samples.steps_for(self.element_size) if is_worth_sampling else ()
        self.forecast = Forecast(self.element_size)
