"""Many files, and the tensors of a checkpoint, beside the same bytes as one raw file. Counts are compared first.

many_arrays.py GCOMPACT [files|checkpoint|growth]...   needs 6 GiB of cache and of room in TMPDIR
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from timing import MIB, Command, peak_mib, race, record, require_same

GCOMPACT = [sys.argv[1], "-b", "cpu", "-j", "2"]
COUNT_POSITIVE = [*GCOMPACT, "-t", "f32", "-p", ">0", "-c"]
COUNT_NANS = [*GCOMPACT, "-p", "isnan", "-c"]
RANDOM = np.random.default_rng(1)
# Each peer reads one tensor at a time.
PEERS = {
    "safetensors": "from safetensors import safe_open; f = safe_open(sys.argv[1], 'np'); get = f.get_tensor",
    "npz": "f = numpy.load(sys.argv[1]); get = f.get",
}
PEER_LOOP = "for name in f.keys(): print(f'{name}:{numpy.count_nonzero(numpy.isnan(get(name)))}')"

Tensors = dict[str, NDArray[np.float32]]


def count_lines(command: Command) -> list[bytes]:
    return sorted(subprocess.check_output(command).splitlines())


def total(command: Command) -> int:
    return sum(int(line.rpartition(b":")[2]) for line in count_lines(command))


def write_parts(folder: Path, count: int, size: int) -> list[Path]:
    paths = [folder / f"{k}.bin" for k in range(count)]
    for path in paths:
        RANDOM.standard_normal(size // 4, np.float32).tofile(path)
    return paths


def files(folder: Path) -> None:
    for label, count, size in [("200 files of 2 MiB", 200, 2 * MIB), ("6,400 files of 64 KiB", 6400, MIB // 16)]:
        parts, whole = write_parts(folder, count, size), folder / "whole"
        whole.write_bytes(b"".join(part.read_bytes() for part in parts))
        os.sync()
        commands: dict[str, Command] = {"gcompact": [*COUNT_POSITIVE, *parts], "raw": [*COUNT_POSITIVE, whole]}
        require_same(label, *map(total, commands.values()))
        record("arrays", label, {"seconds": race(commands, 41), "mib": peak_mib(commands["gcompact"])})


def make_tensors() -> Tensors:
    """The shapes of a 12-layer transformer with 124 million weights, and a NaN in one tensor of every three."""
    width = 768
    layer = [(width,)] * 6 + [(3 * width,), (4 * width,), (width, width), (width, 3 * width), *[(width, 4 * width)] * 2]
    shapes = [(50257, width), (1024, width), *layer * 12]
    tensors = {f"t{k}": RANDOM.standard_normal(shape, np.float32) for k, shape in enumerate(shapes)}
    for tensor in list(tensors.values())[::3]:
        tensor.flat[RANDOM.integers(tensor.size)] = np.nan
    return tensors


def checkpoint(folder: Path) -> None:
    tensors = make_tensors()
    (folder / "raw").write_bytes(b"".join(tensor.tobytes() for tensor in tensors.values()))
    safetensors.numpy.save_file(tensors, folder / "model.safetensors")
    np.savez(folder / "model.npz", allow_pickle=False, **tensors)
    os.sync()
    raw: Command = [*COUNT_NANS, "-t", "f32", folder / "raw"]
    for kind, opening in PEERS.items():
        label = f"500 MB of {kind}, {len(tensors)} tensors"
        ours: Command = [*COUNT_NANS, folder / f"model.{kind}"]
        peer: Command = [sys.executable, "-c", f"import sys, numpy; {opening}\n{PEER_LOOP}", ours[-1]]
        require_same(label, count_lines(ours), count_lines(peer))
        require_same(label, total(ours), total(raw))
        record(
            "arrays", label, {"seconds": race({"gcompact": ours, "raw": raw, "numpy": peer}, 41), "mib": peak_mib(ours)}
        )


def record_growth(label: str, small: Command, large: Command) -> None:
    os.sync()
    require_same(label, 10 * total(small), total(large))
    times = list(race({"small": small, "large": large}, 7).values())
    record("growth", label, {"seconds": times, "mib": [peak_mib(small), peak_mib(large)]})


def growth(folder: Path) -> None:
    parts = write_parts(folder, 200, 2 * MIB)
    record_growth("200 and 2,000 files of 2 MiB", [*COUNT_POSITIVE, *parts], [*COUNT_POSITIVE, *parts * 10])
    tensors = make_tensors()
    for copies in [1, 10]:
        named = {f"{copy}.{name}": tensor for copy in range(copies) for name, tensor in tensors.items()}
        safetensors.numpy.save_file(named, folder / f"model{copies}")
    record_growth("safetensors, 0.5 and 5 GB", [*COUNT_NANS, folder / "model1"], [*COUNT_NANS, folder / "model10"])


def main() -> None:
    for group in [files, checkpoint, growth]:
        if group.__name__ in sys.argv[2:] or not sys.argv[2:]:
            with tempfile.TemporaryDirectory() as folder:
                group(Path(folder))


main()
