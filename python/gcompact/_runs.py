"""Runs a job into results, which are allocated before their length is known."""

from math import isqrt
from operator import index
from typing import Any

from ._jobs import Job
from ._libraries import Array, Buffer
from ._native import HOST
from ._selection import Selection
from ._workspaces import run_and_wait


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

    def run(self, buffers: list[Buffer], capacities: list[int], step: int = 1) -> int:
        """The number kept among every `step`th element."""
        job, outputs = self.job, list(map(self.library.place_of, buffers))
        strides = self.strides if step == 1 else [stride * step for stride in self.strides]
        batch = -(-job.count // step), self.places, strides, outputs, capacities, self.threads
        return job.plan.run(*batch) if job.gpu == HOST else run_and_wait(job.plan, batch, self.library, job.gpu)

    def _enqueue(self, buffers: list[Buffer], capacities: list[int]) -> Array:
        """Leaves the run on the current stream, and returns the array in which it will put the number kept."""
        job, library, place_of = self.job, self.library, self.library.place_of
        workspace = library.empty((job.plan.workspace_size(job.count),), library.uint8, job.gpu)
        kept = library.empty((), library.int64, job.gpu)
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

    def _estimate(self) -> tuple[int, int]:
        """Numbers that the kept and the rejects are unlikely to pass: a sample's, plus four standard deviations."""
        count, step = self.job.count, self.job.sampling_step
        kept = self.run([], [], step)
        rejects = -(-count // step) - kept
        return min((kept + 4 * isqrt(kept) + 8) * step, count), min((rejects + 4 * isqrt(rejects) + 8) * step, count)

    def whole(self) -> list[Array]:
        """Results of their own length. If an estimate falls short, it runs again with the true one."""
        job = self.job
        if job.sampling_step == 1:
            return self._exactly(self.run([], []))
        kept_room, rejects_room = self._estimate() if job.sampling_step else (job.count, job.count)
        buffers, capacities = self._allocate(kept_room, rejects_room)
        kept = self.run(buffers, capacities)
        if kept > kept_room or (job.of_rejects and job.count - kept > rejects_room):
            del buffers
            return self._exactly(kept)
        lengths = [kept] * len(job.of_kept) + [job.count - kept] * len(job.of_rejects)
        return list(map(self.library.shorten, buffers, lengths))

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
            count = library.full((), library.int64, job.gpu, self.run(buffers, capacities))
        return list(map(library.finish, buffers)), library.finish(count)
