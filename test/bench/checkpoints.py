"""A summary of each tensor beside cat, and the 8-bit floats beside u8. Times are minima; outputs are compared first.

checkpoints.py GCOMPACT [summaries|byte_floats]...   needs 1 GiB of cache and of room in TMPDIR
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import ml_dtypes
import numpy as np
import safetensors.numpy
from timing import MIB, Command, peak_mib, race, record, require_same

GCOMPACT = [sys.argv[1], "-b", "cpu", "-j", "2"]
RANDOM = np.random.default_rng(1)
WIDTH = 768
LAYER = [(WIDTH,)] * 6 + [(3 * WIDTH,), (4 * WIDTH,), (WIDTH, WIDTH), (WIDTH, 3 * WIDTH), *[(WIDTH, 4 * WIDTH)] * 2]


def summaries(folder: Path) -> None:
    """Transformers with as many layers as make 500 MB."""
    model = folder / "model.safetensors"
    for dtype in map(np.dtype, ["f4", "f2", ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn]):
        layer = [RANDOM.standard_normal(shape, np.float32).astype(dtype) for shape in LAYER]
        layer[-1].flat[7] = np.nan
        layers = round(500e6 / sum(tensor.nbytes for tensor in layer))
        safetensors.numpy.save_file({f"{n}.{k}": t for n in range(layers) for k, t in enumerate(layer)}, model)
        os.sync()
        label = f"-H -e summary on 500 MB of {dtype}, {layers * len(layer)} tensors"
        ours: Command = [*GCOMPACT, "-H", "-e", "summary", model]
        wide = [tensor.astype("f8") for tensor in layer]
        expected = [[t.size, np.isnan(t).sum(), np.nanmin(t), np.nanmax(t), np.nanmean(t)] for t in wide]
        rows = [line.split() for line in subprocess.check_output(ours, text=True).splitlines()[1:]]
        require_same(label, len(rows), layers * len(layer))
        for name, _, count, nans, least, greatest, mean in rows:
            *exact, rounded_mean = expected[int(name.split(".")[1])]
            extremes = np.array([float(least), float(greatest)]).astype(dtype).astype("f8")
            require_same(label, [int(count), int(nans), *extremes], exact)
            require_same(label, True, abs(float(mean) - rounded_mean) < 1e-12)
        times = race({"gcompact": ours, "cat": ["cat", model]}, 21, choose=min)
        record("summaries", label, {"seconds": times, "mib": peak_mib(ours)})


def byte_floats(folder: Path) -> None:
    """Each test keeps just over half of random bytes."""
    path = folder / "bytes"
    block = np.frombuffer(RANDOM.bytes(4 * MIB), "u1")
    path.write_bytes(block.tobytes() * 64)
    os.sync()
    plain: Command = [*GCOMPACT, "-t", "u8", "-p", "x < 134", path]
    for name in "float8_e4m3fn", "float8_e4m3fnuz":
        ours: Command = [*GCOMPACT, "-t", name, "-p", "x < 0.01", path]
        kept = block[block.view(getattr(ml_dtypes, name)).astype("f4") < 0.01]
        require_same(name, subprocess.check_output(ours), kept.tobytes() * 64)
        times = race({"gcompact": ours, "u8": plain}, 41, choose=min)
        record("byte_floats", f"256 MiB of {name}", {"seconds": times, "mib": peak_mib(ours)})


def main() -> None:
    for group in [summaries, byte_floats]:
        if group.__name__ in sys.argv[2:] or not sys.argv[2:]:
            with tempfile.TemporaryDirectory() as folder:
                group(Path(folder))


main()
