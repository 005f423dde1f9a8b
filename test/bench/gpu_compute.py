"""Whole calls on CuPy's arrays, beside the select of NVIDIA's cuda.compute. Its test is compiled beforehand, from C++.

Needs `pip install 'cuda-cccl[minimal-cu13]'`.
"""

from typing import Any

import cupy
import gcompact
from arrays import race
from cuda.compute import select
from cuda.compute.op import RawOp
from cuda.core import Program, ProgramOptions
from timing import GIB, record


def below_fifty(c_type: str) -> Any:
    source = f'extern "C" __device__ void below(void *x, void *kept) {{ *(char *)kept = *({c_type} *)x < 50; }}'
    architecture = f"sm_{cupy.cuda.Device().compute_capability}"
    options = ProgramOptions(arch=architecture, relocatable_device_code=True, link_time_optimization=True)
    return RawOp(ltoir=Program(source, "c++", options).compile("ltoir").code, name="below")


def run(label: str, dtype: str, c_type: str, size: int) -> None:
    count, test = size // cupy.dtype(dtype).itemsize, below_fifty(c_type)
    x = cupy.random.randint(0, 100, count, "i4").astype(dtype)

    def theirs() -> Any:
        result, kept = cupy.empty_like(x), cupy.empty(1, "i8")
        select(d_in=x, d_out=result, d_num_selected_out=kept, cond=test, num_items=count)
        return result[: kept.item()]

    calls = {"gcompact": lambda: gcompact.compact(x, "< 50"), "cuda.compute": theirs}
    if not cupy.array_equal(*(call() for call in calls.values())):
        raise SystemExit(f"{label}: the outputs differ")
    host = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
    record("cuda_compute", label, {"host": host, "seconds": race(calls, 5, 6, cupy.cuda.Device().synchronize)})


if __name__ == "__main__":
    run("u8, 1 GiB", "u1", "unsigned char", GIB)
    run("f32, 1 GiB", "f4", "float", GIB)
    run("f32, 1 MiB", "f4", "float", GIB >> 10)
