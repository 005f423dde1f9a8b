"""One build beside an earlier one, taking turns on the same inputs, to find what has slowed or grown. Times are minima.

versus.py GCOMPACT EARLIER [start|raw|text|strings]...   needs 2 GiB of cache and of room in TMPDIR
"""

import os
import re
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import GIB, Command, checksum, peak_mib, race, record, require_same

BUILDS: dict[str, Path] = {}
TWO_THREADS = ["-b", "cpu", "-j", "2"]
RANDOM = np.random.default_rng(1)


def compare(label: str, arguments: Command, rounds: int = 41) -> None:
    commands: dict[str, Command] = {name: [program, *arguments] for name, program in BUILDS.items()}
    require_same(label, *map(checksum, commands.values()))
    times = race(commands, rounds, 4, min)
    peaks = {name: statistics.median(peak_mib(command) for _ in range(5)) for name, command in commands.items()}
    record("versus", label, {"seconds": times, "mib": peaks})


def start(path: Path) -> None:
    path.write_text("".join(f"{k}\n" for k in range(1, 11)))
    compare("ten numbers", ["-p", ">0", path], 2001)


def raw(path: Path) -> None:
    """Just under 1 GiB, which holds a whole number of each element."""
    (RANDOM.standard_normal(GIB // (13 * 16) * 13 * 4, np.float32) * 50).tofile(path)
    os.sync()
    for label, layout, predicate in [
        ("u8", "u8", "x > 127"),
        ("f32", "f32", "x > 0"),
        ("i32 arithmetic", "i32", "x*3+1 > 0 and x&1 == 0"),
        ("16-byte records", "x:f32,y:f32,z:f32,r:f32", "0<=x<=70 and abs(y)<40"),
        ("13-byte records", "t:u64,ch:u8,e:f32", "ch < 200 and e > 0"),
    ]:
        compare(label, [*TWO_THREADS, "-t", layout, "-p", predicate, path])


def text(path: Path) -> None:
    values = RANDOM.normal(0.37, 1, 10**6).tolist()
    rows = "".join(f"{k},site{k % 97},{c:.6f},{c * 31:.3f},{k * 7919 % 1000}\n" for k, c in enumerate(values))
    for label, column, content in [
        ("lines of %.6f", "x", "".join(f"{value:.6f}\n" for value in values) * 20),
        ("lines of %.18e", "x", "".join(f"{value:.18e}\n" for value in values) * 10),
        ("integers", "x", "".join(f"{int(value * 10**6)}\n" for value in values) * 20),
        ("CSV rows", "c", "a,b,c,d,e\n" + rows * 5),
        ("CSV rows with quotes", "c", "a,b,c,d,e\n" + re.sub(r"site\d+", r'"\g<0>, north"', rows) * 5),
    ]:
        path.write_text(content)
        os.sync()
        compare(label, [*TWO_THREADS, "-p", f"{column} > 0.37", path])


def strings(path: Path) -> None:
    days = (np.datetime64("2020-01-01") + RANDOM.integers(0, 2000, 10**6)).astype(str)
    rows = "".join(f"rs{k * 7919},{k % 23},{day},{k % 1000 / 7:.3f},{k % 89}\n" for k, day in enumerate(days))
    path.write_text("id,chr,day,p,n\n" + rows * 5)
    ids = path.with_name("ids")
    ids.write_text("".join(f"rs{k * 7919}\n" for k in range(0, 10**6, 10)))
    os.sync()
    for label, predicate in [
        ("equal text", 'chr == "7"'),
        ("contained text", 'contains(id, "77")'),
        ("a list of names", f"id in @{ids}"),
        ("an order of dates", 'day >= "2023-01-01"'),
        ("three columns", "chr > 3 and p < 99 and n != 5"),
    ]:
        compare(label, [*TWO_THREADS, "-p", predicate, path])


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        # Both run as installed copies: a file that the linker has just written is slower to map.
        for name, program in [("gcompact", sys.argv[1]), ("earlier", sys.argv[2])]:
            BUILDS[name] = Path(shutil.copy(program, Path(folder) / name))
        for group in [start, raw, text, strings]:
            if group.__name__ in sys.argv[3:] or not sys.argv[3:]:
                group(Path(folder) / "input")


main()
