"""Runs a job into results, which are allocated before their length is known."""

from math import prod
from operator import index
from typing import Any

from . import _samples
from ._fill import check_fill
from ._jobs import Job
from ._libraries import Array, Buffer
from ._native import HOST, Plan
from ._outputs import KEPT, KNOWN_LENGTH, OFFSETS, REJECTS
from ._workspaces import Batch, run_and_wait

# A call may hold 32 MiB beyond its result, so this much room is never too much.
_SPARE_ROOM = 30 << 20


class Runner:
    def __init__(self, job: Job, plan: Plan, inputs: list[Array]) -> None:
        library = self.library = job.library
        self.job, self.plan = job, plan
        if job.has_positions:
            library.check_positions(job.count)
        # The rows may be copies, which must last as long as the runs.
        self.rows: list[Buffer] = []
        self.places: list[object] = []
        self.strides: list[int] = []
        self.extras: Any = None
        for k, items in job.inputs:
            rows, stride = library.as_rows(inputs[k], job.count, items)
            self.rows.append(rows)
            self.places.append(library.place_of(rows))
            self.strides.append(stride)

    def add_extras(self, tables: list[Array], boundaries: Array | None, size: int | None) -> None:
        def describe(array: Array) -> tuple[object, int, int]:
            length = prod(array.shape)
            rows, stride = self.library.as_rows(array, length, 1)
            self.rows.append(rows)
            return self.library.place_of(rows), length, stride

        shape, below = self.job.shape, 0 if size is None else max(index(size), 0) + 1
        self.extras = (
            list(map(describe, tables)),
            shape,
            0 if boundaries is None else describe(boundaries)[0],
            prod(shape[1:]),
            below,
        )

    def _wait_for(self, batch: Batch) -> int:
        gpu = self.job.gpu
        return self.plan.run(*batch) if gpu == HOST else run_and_wait(self.plan, batch, self.library, gpu)

    def _batch(self, buffers: list[Buffer], capacities: list[int]) -> Batch:
        job = self.job
        return (
            job.count,
            self.places,
            self.strides,
            list(map(self.library.place_of, buffers)),
            capacities,
            job.threads,
            self.extras,
        )

    def _enqueue(self, batch: Batch) -> Array:
        """Leaves the run on the current stream, and returns the array in which it will put the number kept."""
        gpu, library = self.job.gpu, self.library
        workspace = library.empty((self.plan.workspace_size(batch[0]),), library.uint8, gpu)
        kept = library.empty((), library.position, gpu)
        self.plan.run(*batch, library.stream(gpu), library.place_of(workspace), library.place_of(kept))
        return kept

    def _allocate(self, kept: int, rejects: int) -> tuple[list[Buffer], list[int]]:
        buffers, capacities, empty, gpu = [], [], self.library.empty, self.job.gpu
        for kind, _, shape, dtype in self.job.results:
            has_own_length = kind in KNOWN_LENGTH
            room = prod(shape) if has_own_length else rejects if kind == REJECTS else kept
            buffers.append(empty(shape if has_own_length else (room, *shape), dtype, gpu))
            capacities.append(room)
        return buffers, capacities

    def _exactly(self, kept: int) -> tuple[list[Array], int]:
        buffers, capacities = self._allocate(kept, self.job.count - kept)
        (self._enqueue if self.job.can_enqueue else self._wait_for)(self._batch(buffers, capacities))
        return list(map(self.library.finish, buffers)), kept

    def _sample(self, step: int) -> tuple[int, int]:
        """Numbers that the kept and the rejects are unlikely to pass, from every `step`th element."""
        count = self.job.count
        first = _samples.first_of(step)
        taken = len(range(first, count, step))
        places: list[object] = [
            (place, first * stride) for place, stride in zip(self.places, self.strides, strict=True)
        ]
        kept = self._wait_for(
            (taken, places, [stride * step for stride in self.strides], [], [], self.job.threads, self.extras)
        )
        return min(_samples.upper_bound(kept, step), count), min(_samples.upper_bound(taken - kept, step), count)

    def _estimate(self) -> tuple[int, int]:
        """Too little room costs only time. Too much breaks the bound on memory, so two samples must ask for it."""
        step, other_step = _samples.pick_two(self.job.sampling_steps)
        kept, rejects = self._sample(step)
        if not self.job.has_rejects and kept * self.job.element_size > _SPARE_ROOM:
            kept = min(kept, self._sample(other_step)[0])
        return kept, rejects

    def whole(self) -> tuple[list[Array], int]:
        """Results of their own length, and the number kept. If an estimate falls short, it runs again."""
        job = self.job
        if not job.is_small and (not job.sampling_steps or self.plan.uses_position()):
            return self._exactly(self._wait_for(self._batch([], [])))
        kept_room, rejects_room = (job.count, job.count) if job.is_small else self._estimate()
        buffers, capacities = self._allocate(kept_room, rejects_room)
        kept = self._wait_for(self._batch(buffers, capacities))
        if kept > kept_room or (job.has_rejects and job.count - kept > rejects_room):
            del buffers
            return self._exactly(kept)
        # A buffer that is copied must be freed before the next one is.
        for k, (kind, _, _, _) in enumerate(job.results):
            if kind in KNOWN_LENGTH:
                buffers[k] = self.library.finish(buffers[k])
            else:
                buffers[k] = self.library.shorten(buffers[k], job.count - kept if kind == REJECTS else kept)
        return buffers, kept

    def padded(self, size: int, fills: tuple[Any, int]) -> tuple[list[Array], Array]:
        """Results of `size` rows, and the number kept as an array. Where it can, it doesn't wait for the GPU."""
        if index(size) < 0:
            raise ValueError(f"`size` is {size}; give 0 or more")
        job, library = self.job, self.library
        library.check_positions(job.count)
        buffers, capacities = [], []
        for kind, _, shape, dtype in job.results:
            fill = fills[kind != KEPT]
            if kind == OFFSETS:
                buffers.append(library.empty(shape, dtype, job.gpu))
            else:
                check_fill(fill, library.final_type(dtype))
                buffers.append(library.full((size, *shape), dtype, job.gpu, fill))
            capacities.append(shape[0] if kind == OFFSETS else index(size))
        batch = self._batch(buffers, capacities)
        if job.can_enqueue:
            count = self._enqueue(batch)
        else:
            try:
                kept = self._wait_for(batch)
            except IndexError:
                kept = -1
            count = library.full((), library.position, job.gpu, kept)
        return list(map(library.finish, buffers)), library.finish(count)
