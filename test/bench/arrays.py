"""The Python package beside the array libraries' own ways. Whole calls are timed, and their results compared first.

arrays.py cpu|gpu   the first needs Polars; the second PyTorch, CuPy and 8 GiB on the device
"""

import os
import statistics
import sys
import time
import tracemalloc
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from typing import Any

import gcompact
import numpy as np
from timing import GIB, MIB, record

Calls = Mapping[str, Callable[[], Any]]
BOX = "0 <= x <= 70 and abs(y) < 40"


def race(calls: Calls, rounds: int, repeats: int = 1, wait: Callable[[], None] = lambda: None) -> dict[str, float]:
    """Median seconds a call. They take turns, so that drift hits all alike."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            for _ in range(repeats):
                start = time.perf_counter()
                call()
                wait()
                times[name].append(time.perf_counter() - start)
    return {name: statistics.median(samples) for name, samples in times.items()}


def in_box(p: Any) -> Any:
    return p[(p[:, 0] >= 0) & (p[:, 0] <= 70) & (abs(p[:, 1]) < 40)]


def in_sphere(library: Any, p: Any) -> Any:
    return p[library.sqrt(p[:, 0] * p[:, 0] + p[:, 1] * p[:, 1] + p[:, 2] * p[:, 2]) < 100]


def cpu_job(label: str, calls: Calls, repeats: int = 1) -> None:
    tracemalloc.start()
    result = calls["gcompact"]()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    if not all(np.array_equal(call(), result) for call in calls.values()):
        raise SystemExit(f"{label}: the outputs differ")
    sizes = {"result_mib": result.nbytes / MIB, "peak_mib": peak / MIB}
    record("cpu_arrays", label, {"seconds": race(calls, 9, repeats), **sizes})


def cpu_vector(label: str, x: Any, repeats: int = 1) -> None:
    series = import_module("polars").Series(x)
    calls = {
        "gcompact": lambda: gcompact.compact(x, "> 0"),
        "NumPy": lambda: x[x > 0],
        "Polars": lambda: series.filter(series > 0),
    }
    cpu_job(label, calls, repeats)


def cpu_floats(power: int) -> None:
    floats = np.random.default_rng(1).standard_normal(1 << power, np.float32)
    cpu_vector(f"2^{power} f32", floats, max(3, 1 << 22 >> power))


def on_cpu() -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    # Each size has a fresh process, since what an allocator has seen decides whether it reuses memory.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        list(pool.map(cpu_floats, range(10, 27)))
    random = np.random.default_rng(1)
    floats = random.standard_normal(64 * MIB, np.float32)
    cpu_vector("i8, 256 MiB", random.integers(-127, 129, 256 * MIB, np.int16).astype(np.int8))
    points = (floats * 25).reshape(-1, 4)
    calls = {
        "gcompact": lambda: gcompact.compact(points, BOX, names="x,y,z,r"),
        "NumPy": lambda: in_box(points),
    }
    cpu_job("Box crop of N x 4, 256 MiB", calls)
    embeddings = floats[: 131_072 * 384].reshape(-1, 384).copy()
    embeddings[::10, 77] = np.nan
    calls = {
        "gcompact": lambda: gcompact.compact(embeddings, "all(isfinite)"),
        "NumPy": lambda: embeddings[np.isfinite(embeddings).all(1)],
    }
    cpu_job("Finite rows of 131,072 x 384", calls)


def as_list(result: Any) -> list[Any]:
    return list(result.values()) if isinstance(result, dict) else [result]


def gpu_job(
    label: str, data: Any, ours: Callable[[Any], Any], theirs: Callable[[Any, Any], Any], repeats: int = 10
) -> None:
    """`theirs` takes the library, and the data as its arrays."""
    torch, cupy = import_module("torch"), import_module("cupy")
    calls: dict[str, Callable[[], Any]] = {"gcompact": lambda: ours(data), "PyTorch": lambda: theirs(torch, data)}
    if as_list(data)[0].dtype != torch.bfloat16:
        shared = {k: cupy.asarray(v) for k, v in data.items()} if isinstance(data, dict) else cupy.asarray(data)
        calls["CuPy"] = lambda: theirs(cupy, shared)
    held = torch.cuda.memory_allocated()
    torch.cuda.reset_peak_memory_stats()
    results = as_list(ours(data))
    sizes = {
        "result_mib": sum(result.nbytes for result in results) / MIB,
        "peak_mib": (torch.cuda.max_memory_allocated() - held) / MIB,
    }
    for call in calls.values():
        if not all(a.equal(torch.as_tensor(b, device="cuda")) for a, b in zip(results, as_list(call()), strict=True)):
            raise SystemExit(f"{label}: the outputs differ")
    seconds = race(calls, 9, repeats, torch.cuda.synchronize)
    record("gpu_arrays", label, {"host": torch.cuda.get_device_name(), "seconds": seconds, **sizes})


def pruned(library: Any, splats: dict[str, Any]) -> dict[str, Any]:
    """One search and a gather for each array, which is faster than indexing each by the mask."""
    keep = splats["opacity"][:, 0] > 0.1
    if library.__name__ == "torch":
        rows = keep.nonzero()[:, 0]
        return {name: array.index_select(0, rows) for name, array in splats.items()}
    rows = library.flatnonzero(keep)
    return {name: array.take(rows, 0) for name, array in splats.items()}


def on_gpu() -> None:
    torch, compact = import_module("torch"), gcompact.compact
    torch.manual_seed(1)
    torch.set_default_device("cuda")
    x = torch.randn(GIB // 4)
    points, wide = (x * 50).view(-1, 4), x.view(-1, 2048)
    widths = {"opacity": 1, "xyz": 3, "colour": 3, "harmonics": 45, "scale": 3, "rotation": 4}
    splats = {name: torch.rand(4 * MIB, width) for name, width in widths.items()}
    halves = torch.randn(GIB // 2, dtype=torch.bfloat16)
    masked, masked_rows = ({"a": a, "mask": torch.rand(len(a)) < 0.5} for a in (x, wide))
    torch.set_default_device(None)

    def by_mask(label: str, data: dict[str, Any]) -> None:
        gpu_job(label, data, lambda d: compact(d["a"], mask=d["mask"]), lambda _, d: d["a"][d["mask"]])

    gpu_job("f32 `x > 0`", x, lambda a: compact(a, "> 0"), lambda _, a: a[a > 0])
    by_mask("f32 by a mask", masked)
    gpu_job("Indices of `x > 2`", x, lambda a: gcompact.index(a, "> 2"), lambda library, a: library.where(a > 2)[0])
    gpu_job("bf16 `abs > 1`", halves, lambda a: compact(a, "abs > 1"), lambda _, a: a[abs(a) > 1])
    gpu_job("Box crop of N x 4", points, lambda a: compact(a, BOX, names="x,y,z,r"), lambda _, a: in_box(a))
    sphere = "sqrt(x*x + y*y + z*z) < 100"
    gpu_job(
        "Sphere crop of 64M x 3",
        (x[: 192 * MIB] * 65).view(-1, 3),
        lambda a: compact(a, sphere, names="x,y,z"),
        in_sphere,
    )
    gpu_job("Six arrays, 4M rows, 90% kept", splats, lambda d: compact(d, "opacity > 0.1"), pruned)
    by_mask("Rows of 8 KiB by a mask", masked_rows)


if __name__ == "__main__":
    {"cpu": on_cpu, "gpu": on_gpu}[sys.argv[1]]()
