"""Device memory for runs that are waited for. Once one has ended, its workspace can serve the next."""

from collections import defaultdict, deque
from typing import Any, TypeAlias

from ._libraries import Library
from ._native import Memory, Plan

# Plan.run's arguments, as far as the extras.
Batch: TypeAlias = tuple[int, list[object], list[int], list[object], list[int], int, Any]

# Most runs need no more. Larger workspaces are not kept.
_SPARE_SIZE = 1 << 20
_spares_by_gpu: defaultdict[int, deque[Memory]] = defaultdict(deque)


def run_and_wait(plan: Plan, batch: Batch, library: Library, gpu: int) -> int:
    size = plan.workspace_size(batch[0])
    if size > _SPARE_SIZE:
        workspace = library.empty((size,), library.uint8, gpu)
        return plan.run(*batch, library.stream(gpu), library.place_of(workspace), 0)
    spares = _spares_by_gpu[gpu]
    try:
        spare = spares.pop()
    except IndexError:
        spare = Memory(_SPARE_SIZE, gpu)
    try:
        return plan.run(*batch, library.stream(gpu), spare.address(), 0)
    finally:
        spares.append(spare)
