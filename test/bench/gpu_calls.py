"""Calls as PyTorch programs make them, beside PyTorch's own ways. Results are compared, and times include the wait.

gpu_calls.py [filters|small|padded|sparse|long_rows|sharing]...
"""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import cycle
from typing import Any

import gcompact
import torch
from arrays import race
from timing import record

Calls = Mapping[str, Callable[[], Any]]
# A label, the arrays, PyTorch's test of them, and our call.
Filter = tuple[str, list[Any], Callable[..., Any], Callable[..., Any]]
compact = gcompact.compact


def flattened(result: Any) -> list[Any]:
    return [result] if torch.is_tensor(result) else list(result.values() if isinstance(result, dict) else result)


def compare(
    group: str, label: str, calls: Calls, repeats: int = 8, wait: Callable[[], None] = torch.cuda.synchronize
) -> None:
    first, *others = (flattened(call()) for call in calls.values())
    if not all(a.flatten().equal(b.flatten()) for other in others for a, b in zip(first, other, strict=True)):
        raise SystemExit(f"{label}: the outputs differ")
    record(group, label, {"host": torch.cuda.get_device_name(), "seconds": race(calls, 7, repeats, wait)})


def uniform(*shape: int, dtype: Any = torch.float32) -> Any:
    return torch.rand(shape, device="cuda").to(dtype)


def sixteenths(*shape: int) -> Any:
    """On these, PyTorch's f32 arithmetic and our f64 agree."""
    return torch.randn(shape, device="cuda").mul(16).round() / 16


def usual_filters() -> Iterator[Filter]:
    """Kinds of filter that public PyTorch programs have."""
    yield (
        "Lidar crop, 300,000 x 5",
        [uniform(300_000, 5) * 100],
        lambda p: (p[:, 0] > 5) & (p[:, 1] < 80) & (p[:, 2] < 90),
        lambda p: compact(p, "x > 5 and y < 80 and z < 90", names="x,y,z,intensity,ring"),
    )
    yield (
        "Detections, 8,400 x 84 f16",
        [uniform(8400, 84, dtype=torch.float16)],
        lambda p: p[:, 4:].amax(1) > 255 / 256,
        lambda p: compact(p, "max(x[4:]) > t", params={"t": 255 / 256}),
    )
    yield (
        "Best class, 500,000 x 21",
        [uniform(500_000, 21), uniform(500_000, 4)],
        lambda s, _: s.amax(1) > 0.995,
        lambda s, b: compact((s, b), "max > t", params={"t": 0.995}),
    )
    n = 1_000_000
    yield (
        "Splats, 1M",
        [sixteenths(n, 1) * 3, sixteenths(n, 3) - 3, uniform(n, 3), uniform(n, 4), uniform(n, 16, 3)],
        lambda o, s, *_: (o[:, 0].sigmoid() > 0.1) & (s.exp().amax(1) < 0.3),
        lambda *a: compact(dict(zip("ospqh", a, strict=True)), "sigmoid(o) > 0.1 and max(exp(s)) < 0.3"),
    )
    yield (
        "Ray samples, 5M",
        [uniform(5 * n), uniform(5 * n), torch.arange(5 * n, device="cuda").int()],
        lambda a, t, _: (a > 0.7) & (t > 0.01),
        lambda a, t, r: compact({"a": a, "t": t, "r": r}, "a > least and t > 0.01", params={"least": 0.7}),
    )
    embeddings = uniform(400_000, 1024, dtype=torch.bfloat16)
    embeddings[::7, 900] = torch.inf
    yield (
        "Finite embeddings, 400,000 x 1,024 bf16",
        [embeddings],
        lambda e: e.isfinite().all(1),
        lambda e: compact(e, "all(isfinite)"),
    )
    yield (
        "Norm, 4M x 3 f64",
        [sixteenths(4 * n, 3).double()],
        lambda p: p.norm(dim=1) < 1.1,
        lambda p: compact(p, "norm < 1.1"),
    )
    alive = uniform(200_000) < 0.5
    ends = [torch.randint(len(alive), (20 * n,), device="cuda", dtype=torch.int32) for _ in range(2)]
    yield (
        "Subgraph, 20M i32 edges",
        ends,
        lambda a, b: alive[a] & alive[b],
        lambda a, b: compact({"a": a, "b": b}, "alive[a] and alive[b]", params={"alive": alive}),
    )
    attention = (uniform(32_768) < 0.8).long()
    yield (
        "Unpadding, 32,768 x 768 f16",
        [uniform(32_768, 768, dtype=torch.float16)],
        lambda _: attention != 0,
        lambda h: compact(h, mask=attention),
    )
    pixels = 3840 * 2160
    yield (
        "Valid depth, 4K with u8 colour",
        [uniform(pixels) - 0.1, (uniform(pixels, 3) * 255).byte()],
        lambda d, _: (d > 0) & d.isfinite(),
        lambda d, c: compact((d, c), "> 0 and isfinite"),
    )


def run_filter(label: str, arrays: Sequence[Any], test: Callable[..., Any], ours: Callable[..., Any]) -> None:
    def theirs(*own: Any) -> list[Any]:
        rows = test(*own).nonzero()[:, 0]
        return [array.index_select(0, rows) for array in own]

    torch.compiler.reset()
    compiled = torch.compile(theirs, fullgraph=True)
    calls = {"gcompact": lambda: ours(*arrays), "Eager": lambda: theirs(*arrays), "Compiled": lambda: compiled(*arrays)}
    compare("filters", label, calls)


def filters() -> None:
    for each in usual_filters():
        run_filter(*each)


def small() -> None:
    """All keep the same of 1,024 numbers."""
    x = sixteenths(1024)
    column, tiny = x.view(-1, 1), cycle([1e-9, 2e-9])
    calls = {
        "gcompact": lambda: compact(x, "> 0"),
        "With names": lambda: compact(column, "v > 0", names="v"),
        "With a dict": lambda: compact({"v": x}, "v > 0"),
        "With a changed parameter": lambda: compact(x, "> t", params={"t": next(tiny)}),
        "PyTorch": lambda: x[x > 0],
    }
    compare("small_calls", "1,024 f32", calls, 300)


def captured(call: Callable[[], Any]) -> Callable[[], Any]:
    call()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        result = call()
    return lambda: graph.replay() or result


def run_padded(power: int) -> None:
    """A tenth is kept, in room for an eighth. The peer pads with the last element, and is spared the count."""
    x, size = uniform(1 << power), 1 << power - 3
    x[-1] = 0
    calls = {
        "gcompact": lambda: compact(x, "> 0.9", size=size)[0],
        "PyTorch": lambda: x[torch.nonzero_static(x > 0.9, size=size)[:, 0]],
    }
    compare("padded", f"2^{power}", calls, 20)
    compare("padded", f"2^{power}, in a graph", {name: captured(call) for name, call in calls.items()}, 20)


def padded() -> None:
    for power in range(17, 28, 2):
        run_padded(power)


def sparse() -> None:
    dense = uniform(16_384, 16_384)
    dense[dense < 0.95] = 0

    def ours() -> tuple[Any, Any, Any]:
        csr = gcompact.select(dense, "!= 0", coords=True, offsets=True)
        return csr.offsets, csr.coords[:, 1].contiguous(), csr.values

    def theirs() -> tuple[Any, Any, Any]:
        csr = dense.to_sparse_csr()
        return csr.crow_indices(), csr.col_indices(), csr.values()

    compare("torch_calls", "Dense to CSR, 16,384 squared, 5% kept", {"gcompact": ours, "PyTorch": theirs}, 3)


def long_rows() -> None:
    images = uniform(1024, 3, 224, 224)
    images[::10, 1, 2, 3] = torch.nan
    calls = {
        "gcompact": lambda: compact(images, "all(isfinite)"),
        "PyTorch": lambda: images[images.isfinite().flatten(1).all(1)],
    }
    compare("torch_calls", "Finite images, 1,024 x 3 x 224 x 224", calls, 3)


def sharing() -> None:
    x, own, other = sixteenths(1 << 24), torch.cuda.Stream(), torch.cuda.Stream()
    calls = {"gcompact": lambda: compact(x, "> 0"), "PyTorch": lambda: x[x > 0]}
    torch.cuda.synchronize()
    with torch.cuda.stream(own):
        compare("torch_calls", "16M f32", calls, wait=own.synchronize)
        with torch.cuda.stream(other):
            torch.cuda._sleep(10**9)
        compare("torch_calls", "The same, beside a long one-thread kernel", calls, wait=own.synchronize)
    if other.query():
        raise SystemExit("the other kernel ended too soon, or was waited for")


if __name__ == "__main__":
    torch.manual_seed(1)
    torch._dynamo.config.capture_dynamic_output_shape_ops = True
    for section in filters, small, padded, sparse, long_rows, sharing:
        if section.__name__ in (sys.argv[1:] or [section.__name__]):
            section()
