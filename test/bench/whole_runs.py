"""Whole runs on a GPU host with many cores: each back end, and what `auto` makes of them.

whole_runs.py GCOMPACT [start|bus|scaling|auto]...   needs 18 GiB of cache and of room in TMPDIR
"""

import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import GIB, MIB, Command, checksum, on_cores, race, record, require_same, seconds

PROGRAM = sys.argv[1]
CORES = min(len(os.sched_getaffinity(0)), 16)
LIGHT = "x > 0"
HEAVY = "sqrt(abs(x)) * 3 + x / 7 > floor(x * 5) / 3 + 2 and (x * x + 1) / (x * x + 2) < 0.9 or sqrt(x * x + 3) > 3"


def make_arrays(folder: Path) -> dict[str, Path]:
    block = np.random.default_rng(1).standard_normal(GIB // 4, np.float32)
    arrays = {label: folder / label.replace(" ", "") for label in ["1 MiB", "1 GiB", "16 GiB"]}
    block[: MIB // 4].tofile(arrays["1 MiB"])
    block.tofile(arrays["1 GiB"])
    with arrays["16 GiB"].open("wb") as file:
        for _ in range(16):
            block.tofile(file)
    os.sync()
    return arrays


def job(array: Path, predicate: str, *options: str | Path) -> Command:
    return [PROGRAM, "-t", "f32", "-p", predicate, array, *options]


def stats(command: Command) -> str:
    return subprocess.run(
        [*command, "--stats"], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=True
    ).stderr


def start(folder: Path) -> None:
    numbers = folder / "ten.txt"
    numbers.write_text("".join(f"{k}\n" for k in range(-4, 6)))
    commands = {backend: [PROGRAM, "-p", ">0", "-b", backend, str(numbers)] for backend in ["cpu", "gpu"]}
    require_same("ten numbers", *map(checksum, commands.values()))
    record("start", "ten numbers", {"seconds": race(commands, 9)})


def bus(array: Path) -> None:
    size = array.stat().st_size
    on_gpu, on_cpu = job(array, LIGHT, "-b", "gpu"), job(array, LIGHT, "-b", "cpu", "-j", str(CORES))
    require_same("16 GiB", checksum(on_gpu), checksum(on_cpu))
    blocks = size // CORES // (256 << 10)
    readers = [f"dd if={array} bs=256K skip={k * blocks} count={blocks} status=none".split() for k in range(CORES)]
    rates = {
        "gpu": [float(re.findall(r"([\d.]+) GB/s", stats(on_gpu))[0]) for _ in range(3)],
        "cpu": [size / seconds(on_cpu) / 1e9 for _ in range(3)],
        "read": [size / seconds(*readers) / 1e9 for _ in range(3)],
    }
    record("bus", "16 GiB", {"cores": CORES} | {name: statistics.median(values) for name, values in rates.items()})


def scaling(folder: Path, array: Path) -> None:
    text, kept = folder / "numbers.txt", folder / "kept"
    text.write_text("".join(f"{value:.6f}\n" for value in np.random.default_rng(2).standard_normal(10**6)) * 100)
    for label, path, options in [("raw", array, ["-t", "f32"]), ("text", text, [])]:
        command: Command = [PROGRAM, *options, "-p", ">0.37", "-b", "cpu", path]
        require_same(label, checksum([*command, "-j", "1"]), checksum([*command, "-j", str(CORES)]))
        for place, output in [("/dev/null", []), ("a file", ["-o", str(kept)])]:
            times = race({str(j): [*command, "-j", str(j), *output] for j in [1, 2, 4, 8, 16] if j <= CORES}, 3, 1)
            record("scaling", f"{label} to {place}", {"bytes": path.stat().st_size, "seconds": times})


def auto(arrays: dict[str, Path]) -> None:
    for weight, predicate in [("one comparison", LIGHT), ("heavy", HEAVY)]:
        require_same(weight, *(checksum(job(arrays["1 GiB"], predicate, "-b", backend)) for backend in ["cpu", "gpu"]))
        for size, array in arrays.items():
            for cores in sorted({2, CORES}):
                commands = {b: on_cores(cores, job(array, predicate, "-b", b)) for b in ["cpu", "gpu", "auto"]}
                times = race(commands, 15, 0.5 if size == "1 MiB" else 1.2)
                record("auto", f"{size}, {weight}", {"cores": cores, "seconds": times})


def main() -> None:
    groups = sys.argv[2:] or ["start", "bus", "scaling", "auto"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        arrays = make_arrays(folder)
        if "start" in groups:
            start(folder)
        if "bus" in groups:
            bus(arrays["16 GiB"])
        if "scaling" in groups:
            scaling(folder, arrays["1 GiB"])
        if "auto" in groups:
            auto(arrays)


main()
