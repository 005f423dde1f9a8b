"""Runs a job into results, which are allocated before their length is known."""

from operator import index
from typing import Any

from . import _samples
from ._jobs import Job
from ._libraries import Array, Buffer
from ._native import HOST
from ._selection import Selection
from ._workspaces import Batch, run_and_wait

# A call may hold 32 MiB beyond its result, so this much room is never too much.
_SPARE_ROOM = 30 << 20


class Runner:
    def __init__(self, selection: Selection, job: Job) -> None:
        library = self.library = job.library
        self.job, self.threads = job, selection.threads
        # The rows may be copies, which must last as long as the runs.
        self.rows: list[Buffer] = []
        self.places: list[object] = []
        self.strides: list[int] = []
        for k, array in enumerate(selection.inputs):
            rows, stride = library.as_rows(array, job.count, job.items[k])
            self.rows.append(rows)
            self.places.append(library.place_of(rows))
            self.strides.append(stride)

    def _wait_for(self, batch: Batch) -> int:
        job = self.job
        return job.plan.run(*batch) if job.gpu == HOST else run_and_wait(job.plan, batch, self.library, job.gpu)

    def run(self, buffers: list[Buffer], capacities: list[int]) -> int:
        """The number kept."""
        outputs = list(map(self.library.place_of, buffers))
        return self._wait_for((self.job.count, self.places, self.strides, outputs, capacities, self.threads))

    def _enqueue(self, buffers: list[Buffer], capacities: list[int]) -> Array:
        """Leaves the run on the current stream, and returns the array in which it will put the number kept."""
        job, library, place_of = self.job, self.library, self.library.place_of
        workspace = library.empty((job.plan.workspace_size(job.count),), library.uint8, job.gpu)
        kept = library.empty((), library.position, job.gpu)
        batch = job.count, self.places, self.strides, list(map(place_of, buffers)), capacities, self.threads
        job.plan.run(*batch, library.stream(job.gpu), place_of(workspace), place_of(kept))
        return kept

    def _allocate(self, kept: int, rejects: int) -> tuple[list[Buffer], list[int]]:
        buffers, capacities = [], []
        for room, results in (kept, self.job.of_kept), (rejects, self.job.of_rejects):
            for shape, dtype in results:
                buffers.append(self.library.empty((room, *shape), dtype, self.job.gpu))
                capacities.append(room)
        return buffers, capacities

    def _exactly(self, kept: int) -> list[Array]:
        buffers, capacities = self._allocate(kept, self.job.count - kept)
        (self._enqueue if self.job.can_enqueue else self.run)(buffers, capacities)
        return list(map(self.library.finish, buffers))

    def _sample(self, step: int) -> tuple[int, int]:
        """Numbers that the kept and the rejects are unlikely to pass, from every `step`th element."""
        count = self.job.count
        first = _samples.first_of(step)
        taken = len(range(first, count, step))
        places: list[object] = [
            (place, first * stride) for place, stride in zip(self.places, self.strides, strict=True)
        ]
        kept = self._wait_for((taken, places, [stride * step for stride in self.strides], [], [], self.threads))
        return min(_samples.upper_bound(kept, step), count), min(_samples.upper_bound(taken - kept, step), count)

    def _estimate(self) -> tuple[int, int]:
        """Too little room costs only time. Too much breaks the bound on memory, so two samples must ask for it."""
        step, other_step = _samples.pick_two(self.job.sampling_steps)
        kept, rejects = self._sample(step)
        if not self.job.of_rejects and kept * self.job.element_size > _SPARE_ROOM:
            kept = min(kept, self._sample(other_step)[0])
        return kept, rejects

    def whole(self) -> list[Array]:
        """Results of their own length. If an estimate falls short, it runs again with the true one."""
        job = self.job
        if not job.is_small and not job.sampling_steps:
            return self._exactly(self.run([], []))
        kept_room, rejects_room = (job.count, job.count) if job.is_small else self._estimate()
        buffers, capacities = self._allocate(kept_room, rejects_room)
        kept = self.run(buffers, capacities)
        if kept > kept_room or (job.of_rejects and job.count - kept > rejects_room):
            del buffers
            return self._exactly(kept)
        lengths = [kept] * len(job.of_kept) + [job.count - kept] * len(job.of_rejects)
        # A buffer that is copied must be freed before the next one is.
        return [self.library.shorten(buffers.pop(0), length) for length in lengths]

    def padded(self, size: int, fill: Any) -> tuple[list[Array], Array]:
        """Results of `size` rows, and the number kept as an array. Where it can, it doesn't wait for the GPU."""
        if index(size) < 0:
            raise ValueError(f"`size` is {size}; give 0 or more")
        job, library = self.job, self.library
        library.check_positions(job.count)
        buffers = [library.full((size, *shape), dtype, job.gpu, fill) for shape, dtype in job.of_kept]
        capacities = [index(size)] * len(buffers)
        if job.can_enqueue:
            count = self._enqueue(buffers, capacities)
        else:
            count = library.full((), library.position, job.gpu, self.run(buffers, capacities))
        return list(map(library.finish, buffers)), library.finish(count)
