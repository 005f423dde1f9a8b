"""Runs a job into results, which are allocated before their length is known."""

from collections import defaultdict, deque
from math import isqrt
from operator import index
from typing import Any

from ._jobs import Job
from ._libraries import Array, Buffer
from ._native import HOST, Memory
from ._selection import Selection

# Most runs need no larger workspace, and one that has been waited for can serve the next. Each GPU has its own.
_SMALL_WORKSPACE = 64 << 10
_spare_workspaces: defaultdict[int, deque[Memory]] = defaultdict(deque)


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

    def run(self, buffers: list[Buffer], capacities: list[int], step: int = 1, kept: object = 0) -> int:
        """The number kept among every `step`th element; or, given an address for that, it only enqueues."""
        job, library = self.job, self.library
        count = -(-job.count // step)
        strides = self.strides if step == 1 else [stride * step for stride in self.strides]
        batch = count, self.places, strides, list(map(library.place_of, buffers)), capacities, self.threads
        if job.gpu == HOST:
            return job.plan.run(*batch)
        if kept or job.workspace_size > _SMALL_WORKSPACE:
            workspace = library.empty((job.workspace_size,), library.uint8, job.gpu)
            return job.plan.run(*batch, library.stream(job.gpu), library.place_of(workspace), kept)
        spares = _spare_workspaces[job.gpu]
        try:
            spare = spares.pop()
        except IndexError:
            spare = Memory(_SMALL_WORKSPACE, job.gpu)
        try:
            return job.plan.run(*batch, library.stream(job.gpu), spare.address(), 0)
        finally:
            spares.append(spare)

    def _estimate(self) -> tuple[int, int]:
        """Numbers that the kept and the rejects are unlikely to pass: a sample's, plus four standard deviations."""
        count, step = self.job.count, self.job.sampling_step
        kept = self.run([], [], step)
        rejects = -(-count // step) - kept
        if step == 1:
            return kept, rejects
        return min((kept + 4 * isqrt(kept) + 8) * step, count), min((rejects + 4 * isqrt(rejects) + 8) * step, count)

    def whole(self) -> list[Array]:
        """Results of their own length. If the estimate falls short, it runs again with the true one."""
        job, library = self.job, self.library
        kept_room, rejects_room = self._estimate() if job.sampling_step else (job.count, job.count)
        while True:
            buffers, capacities = [], []
            for room, results in (kept_room, job.of_kept), (rejects_room, job.of_rejects):
                for shape, dtype in results:
                    buffers.append(library.empty((room, *shape), dtype, job.gpu))
                    capacities.append(room)
            kept = self.run(buffers, capacities)
            if kept <= kept_room and (not job.of_rejects or job.count - kept <= rejects_room):
                lengths = [kept] * len(job.of_kept) + [job.count - kept] * len(job.of_rejects)
                return list(map(library.shorten, buffers, lengths))
            kept_room, rejects_room = kept, job.count - kept

    def padded(self, size: int, fill: Any) -> tuple[list[Array], Array]:
        """Results of `size` rows, and the number kept as an array. Where it can, it doesn't wait for the GPU."""
        if index(size) < 0:
            raise ValueError(f"`size` is {size}; give 0 or more")
        job, library = self.job, self.library
        library.check_positions(job.count)
        buffers = [library.full((size, *shape), dtype, job.gpu, fill) for shape, dtype in job.of_kept]
        capacities = [index(size)] * len(buffers)
        if job.gpu != HOST and library.orders_by_stream:
            count = library.empty((), library.int64, job.gpu)
            self.run(buffers, capacities, kept=library.place_of(count))
        else:
            count = library.full((), library.int64, job.gpu, self.run(buffers, capacities))
        return list(map(library.finish, buffers)), library.finish(count)
