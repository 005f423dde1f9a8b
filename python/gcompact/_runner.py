"""Runs a job into results, which are allocated before their length is known."""

from math import prod
from operator import index
from typing import Any, TypeAlias

from . import _samples
from ._fill import check_fill
from ._jobs import Job
from ._libraries import Array, Buffer, Shape
from ._native import HOST, SPARE_WORKSPACE, Plan
from ._outputs import KEPT, KNOWN_LENGTH, MASK, OFFSETS, REJECTS

# Plan.run's arguments, as far as the extras.
Batch: TypeAlias = tuple[int, list[object], list[int], list[object], list[int], int, Any]

# A call may hold this much beyond its result, so results that can't be larger together need no sample.
_SMALL_RESULTS = 32 << 20
# Room for this much stays within that bound, even with a workspace.
SPARE_ROOM = 30 << 20


class Runner:
    extras: Any = None
    boundaries: Array | None = None

    def __init__(self, job: Job, plan: Plan, inputs: list[Array], length: int) -> None:
        """`length` is that of the elements' first axis."""
        library = self.library = job.library
        count = self.count = length * job.slice_count
        self.job, self.plan, self.length = job, plan, length
        if job.has_positions:
            library.check_positions(count)
        # The rows may be copies, which must last as long as the runs.
        self.rows: list[Buffer] = []
        self.places: list[object] = []
        self.strides: list[int] = []
        for k, items in job.inputs:
            rows, stride = library.as_rows(inputs[k], count, items)
            self.rows.append(rows)
            self.places.append(library.place_of(rows))
            self.strides.append(stride)

    def add_extras(self, tables: list[Array], boundaries: Array | None, size: int | None) -> None:
        def describe(array: Array) -> tuple[object, int, int]:
            length = prod(array.shape)
            rows, stride = self.library.as_rows(array, length, 1)
            self.rows.append(rows)
            return self.library.place_of(rows), length, stride

        self.boundaries = boundaries
        self.extras = (
            list(map(describe, tables)),
            (self.length, *self.job.slice_shape),
            0 if boundaries is None else describe(boundaries)[0],
            self.job.slice_count,
            0 if size is None else max(index(size), 0) + 1,
        )

    def _known_shape(self, kind: int) -> Shape:
        if kind == MASK:
            return (self.length, *self.job.slice_shape) if self.job.has_length else ()
        return (self.length + 1,) if self.boundaries is None else tuple(self.boundaries.shape)

    def _allocate(self, kept: int, rejects: int) -> tuple[list[Buffer], Batch]:
        job, library = self.job, self.library
        buffers, places, capacities = [], [], []
        for kind, _, row_shape, dtype in job.results:
            if kind in KNOWN_LENGTH:
                room = prod(shape := self._known_shape(kind))
            else:
                shape = (room := rejects if kind == REJECTS else kept), *row_shape
            buffers.append(buffer := library.empty(shape, dtype, job.gpu))
            places.append(library.place_of(buffer))
            capacities.append(room)
        return buffers, (self.count, self.places, self.strides, places, capacities, job.threads, self.extras)

    def _wait_for(self, batch: Batch) -> int:
        """For the number kept, and for the results too unless the library orders its work after them."""
        gpu, library = self.job.gpu, self.library
        if gpu == HOST:
            return self.plan.run(*batch)
        size = self.plan.workspace_size(batch[0])
        workspace = library.empty((size,), library.uint8, gpu) if size > SPARE_WORKSPACE else None
        place = None if workspace is None else library.place_of(workspace)
        return self.plan.run(*batch, library.stream(gpu), place, None, library.orders_by_stream, False)

    def _enqueue(self, batch: Batch) -> Array:
        """Leaves the run on the current stream, and returns the array in which it will put the number kept."""
        gpu, library = self.job.gpu, self.library
        workspace = library.empty((self.plan.workspace_size(batch[0]),), library.uint8, gpu)
        kept = library.empty((), library.position, gpu)
        self.plan.run(*batch, library.stream(gpu), library.place_of(workspace), library.place_of(kept), False, False)
        return kept

    def _count(self, first: int = 0, step: int = 1) -> tuple[int, int]:
        """How many are kept, and of how many, among every `step`th element."""
        taken = len(range(first, self.count, step))
        places: list[object] = [
            (place, first * stride) for place, stride in zip(self.places, self.strides, strict=True)
        ]
        strides = [stride * step for stride in self.strides]
        return self._wait_for((taken, places, strides, [], [], self.job.threads, self.extras)), taken

    def exactly(self, kept: int) -> tuple[list[Array], int]:
        buffers, batch = self._allocate(kept, self.count - kept)
        (self._enqueue if self.job.can_enqueue else self._wait_for)(batch)
        return list(map(self.library.finish, buffers)), kept

    def _sample(self, step: int) -> tuple[int, int]:
        """Numbers that the kept and the rejects are unlikely to pass."""
        kept, taken = self._count(_samples.first_of(step), step)
        most_kept, most_rejects = _samples.upper_bound(kept, step), _samples.upper_bound(taken - kept, step)
        return min(most_kept, self.count), min(most_rejects, self.count)

    def _estimate(self, guess: int | None) -> tuple[int, int]:
        """Too little room costs only time. Too much breaks the bound, so a guess or a second sample must agree."""
        step, other_step = _samples.pick_two(self.job.sampling_steps)
        kept, rejects = self._sample(step)
        if self.job.has_rejects or kept * self.job.element_size <= SPARE_ROOM:
            return kept, rejects
        return min(kept, guess if guess and 4 * guess > 3 * kept else self._sample(other_step)[0]), rejects

    def whole(self) -> tuple[list[Array], int]:
        """Results of their own length, and the number kept. If an estimate falls short, it runs again."""
        job, count, library = self.job, self.count, self.library
        if job.has_known_lengths:
            buffers, batch = self._allocate(count, count)
            kept = self._wait_for(batch)
            return buffers and list(map(library.finish, buffers)), kept
        guess = None if job.has_rejects else job.forecast.room(count)
        if guess is not None and guess * job.element_size <= SPARE_ROOM:
            kept_room = rejects_room = guess
        elif count * job.element_size <= _SMALL_RESULTS:
            kept_room = rejects_room = count
        elif job.sampling_steps and not self.plan.uses_position():
            kept_room, rejects_room = self._estimate(guess)
        else:
            return self.exactly(self._count()[0])
        buffers, batch = self._allocate(kept_room, rejects_room)
        kept = self._wait_for(batch)
        job.forecast.learn(kept, count)
        if kept > kept_room or (job.has_rejects and count - kept > rejects_room):
            del buffers, batch
            return self.exactly(kept)
        del batch  # a buffer that is copied must be freed before the next one is
        for k, (kind, _, row_shape, _) in enumerate(job.results):
            if kind in KNOWN_LENGTH:
                buffers[k] = library.finish(buffers[k])
            else:
                buffers[k] = library.shorten(buffers[k], (count - kept if kind == REJECTS else kept, *row_shape))
        return buffers, kept

    def padded(self, size: int, fills: tuple[Any, int]) -> tuple[list[Array], Array]:
        """Results of `size` rows, and the number kept as an array. Where it can, it doesn't wait for the GPU."""
        if index(size) < 0:
            raise ValueError(f"`size` is {size}; give 0 or more")
        job, library = self.job, self.library
        library.check_positions(self.count)
        buffers, capacities = [], []
        for kind, _, row_shape, dtype in job.results:
            if kind == OFFSETS:
                buffers.append(library.empty(shape := self._known_shape(kind), dtype, job.gpu))
            else:
                check_fill(fill := fills[kind != KEPT], library.final_type(dtype))
                buffers.append(library.full(shape := (index(size), *row_shape), dtype, job.gpu, fill))
            capacities.append(shape[0])
        places = list(map(library.place_of, buffers))
        batch = self.count, self.places, self.strides, places, capacities, job.threads, self.extras
        if job.can_enqueue:
            count = self._enqueue(batch)
        else:
            try:
                kept = self._wait_for(batch)
            except IndexError:
                kept = -1
            count = library.full((), library.position, job.gpu, kept)
        return list(map(library.finish, buffers)), library.finish(count)
