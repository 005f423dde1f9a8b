"""gcompact on two threads beside cat, NumPy, mawk, Polars and tsv-filter. Outputs are compared before a time counts.

cpu_peers.py GCOMPACT [start|raw|rows|outputs|npy|text|growth]...   needs 5 GiB of cache and of room in TMPDIR
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from timing import GIB, Command, checksum, peak_mib, race, record, require_same

GCOMPACT = [sys.argv[1], "-b", "cpu", "-j", "2"]
# Then the avx2 kernel is timed too.
HAS_AVX512 = "avx512vl" in Path("/proc/cpuinfo").read_text()
RANDOM = np.random.default_rng(1)
os.environ["POLARS_MAX_THREADS"] = "2"

# Label, --type, --pred, and the same in NumPy.
RAW_JOBS = [
    ("u8", "u8", "x > 127", "'u1'", "x > 127"),
    ("i16", "i16", "x > 0", "'i2'", "x > 0"),
    ("f32", "f32", "x > 0", "'f4'", "x > 0"),
    ("f64", "f64", "x > 0", "'f8'", "x > 0"),
    ("i32 arithmetic", "i32", "x*3+1 > 0 and x&1 == 0", "'i4'", "(x.astype('i8') * 3 + 1 > 0) & (x & 1 == 0)"),
    ("i32 hash", "i32", "(x*3+1 ^ x>>4) & 64 > 0", "'i4'", "(x.astype('i8') * 3 + 1 ^ x >> 4) & 64 > 0"),
    ("f32 quadratic", "f32", "x*x*0.5 + x*2 > 600", "'f4'", "x * x * 0.5 + x * 2 > 600"),
    (
        "box crop",
        "x:f32,y:f32,z:f32,r:f32",
        "0<=x<=70 and abs(y)<40",
        "'4f4'",
        "(0 <= x[:, 0]) & (x[:, 0] <= 70) & (abs(x[:, 1]) < 40)",
    ),
]
# Items in a row of f32, the predicate, and the same in NumPy. One row in ten holds a NaN.
ROW_JOBS: list[tuple[int, str, Callable[[NDArray[np.float32]], NDArray[np.bool_]]]] = [
    (512, "all(isfinite)", lambda x: np.isfinite(x).all(axis=1).astype(bool)),
    (512, "norm > 22.6", lambda x: norm(x) > 22.6),
    (4, "norm(x[:3]) < 1.5", lambda x: norm(x[:, :3]) < 1.5),
    (1, "sigmoid(x) > 0.6", lambda x: 1 / (1 + np.exp(-x[:, 0].astype("f8"))) > 0.6),
    (2, "norm > 1.2", lambda x: norm(x) > 1.2),
    (16, "norm > 3.9", lambda x: norm(x) > 3.9),
    (64, "max > 2.4", lambda x: x.max(axis=1) > 2.4),
    (1 << 20, "all(isfinite)", lambda x: np.isfinite(x).all(axis=1).astype(bool)),
    (1 << 20, "norm > 1024", lambda x: norm(x) > 1024),
]


def norm(x: NDArray[np.float32]) -> NDArray[np.float64]:
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", x, x, dtype="f8")))


def share_kept(command: Command, elements: int) -> float:
    """A job that keeps nearly all or nothing would flatter whoever branches."""
    share = int(subprocess.check_output([*command, "-c"])) / elements
    if not 0.05 < share < 0.95:
        raise SystemExit(f"{command!r} keeps {share:.1%}")
    return round(share, 3)


def python(code: str) -> Command:
    return [sys.executable, "-c", code]


def start(folder: Path) -> None:
    numbers = folder / "ten.txt"
    numbers.write_text("".join(f"{k}\n" for k in range(1, 11)))
    commands: dict[str, Command] = {"gcompact": [sys.argv[1], "-p", ">0", numbers], "cat": ["cat", numbers]}
    require_same("ten numbers", *map(checksum, commands.values()))
    record("raw", "ten numbers", {"seconds": race(commands, 1001), "mib": peak_mib(commands["gcompact"])})


def raw(folder: Path) -> None:
    array = folder / "array"
    for label, layout, predicate, dtype, mask in RAW_JOBS:
        if "f" in dtype:
            width = int(dtype[-2])
            (RANDOM.standard_normal(GIB // width, np.float32) * 50).astype(f"f{width}").tofile(array)
        else:
            array.write_bytes(RANDOM.bytes(GIB))
        os.sync()
        ours: Command = [*GCOMPACT, "-t", layout, "-p", predicate, array]
        numpy = python(f"import sys, numpy; x = numpy.fromfile('{array}', {dtype}); sys.stdout.buffer.write(x[{mask}])")
        kernels = {"gcompact": ours} | ({"avx2": [*ours, "-k", "avx2"]} if HAS_AVX512 else {})
        require_same(label, *map(checksum, kernels.values()), checksum(numpy))
        times = race({**kernels, "cat": ["cat", array], "numpy": numpy}, 15, 5)
        kept = share_kept(ours, GIB // np.dtype(dtype.strip("'")).itemsize)
        record("raw", label, {"seconds": times, "kept": kept, "mib": peak_mib(ours)})
    array.unlink()


def rows(folder: Path) -> None:
    array, values = folder / "array", RANDOM.standard_normal(GIB // 4, np.float32)
    for items, predicate, passes in ROW_JOBS:
        x, label = values.reshape(-1, items).copy(), f"`{predicate}` on {items:,} f32"
        x[::10, 0] = np.nan
        x.tofile(array)
        os.sync()
        ours: Command = [*GCOMPACT, "-t", f"f32[{items}]" if items > 1 else "f32", "-p", predicate, array]
        kernels = {"gcompact": ours} | ({"avx2": [*ours, "-k", "avx2"]} if HAS_AVX512 else {})
        expected = subprocess.check_output(["cksum"], input=np.compress(passes(x), x, axis=0).tobytes())
        require_same(label, *map(checksum, kernels.values()), expected)
        times = race({**kernels, "cat": ["cat", array]}, 15)
        record("rows", label, {"seconds": times, "kept": share_kept(ours, len(x)), "mib": peak_mib(ours)})
    array.unlink()


def outputs(folder: Path) -> None:
    array = folder / "array"
    values = RANDOM.standard_normal(GIB // 4, np.float32) * 50
    values.tofile(array)
    os.sync()

    def time(label: str, ours: Command) -> None:
        times = race({"gcompact": ours, "cat": ["cat", array]}, 15)
        record("outputs", label, {"seconds": times, "mib": peak_mib(ours)})

    chosen: Command = [*GCOMPACT, "-t", "x:f32,y:f32,z:f32,r:f32", "-s", "x,y,z", array]
    numpy = f"import sys, numpy; sys.stdout.buffer.write(numpy.fromfile('{array}', '4f4')[:, :3].copy())"
    require_same("x,y,z", checksum(chosen), checksum(python(numpy)))
    time("-s x,y,z on 16-byte records", chosen)

    for options, kept in [([], values), (["-p", "x>0"], values[values > 0])]:
        label = " ".join(["-e summary", *options, "on f32"])
        summary: Command = [*GCOMPACT, "-t", "f32", "-e", "summary", *options, array]
        count, nans, least, greatest, mean = subprocess.check_output(summary, text=True).split()[-5:]
        got = [int(count), int(nans), np.float32(least), np.float32(greatest)]
        require_same(label, got, [len(kept), 0, kept.min(), kept.max()])
        # NumPy's sum rounds, and ours doesn't.
        require_same(label, True, abs(float(mean) - kept.mean(dtype="f8")) < 1e-9)
        time(label, summary)
    array.unlink()


def npy(folder: Path) -> None:
    values = RANDOM.standard_normal(GIB // 4, np.float32)
    values.tofile(folder / "in.raw")
    np.save(folder / "in.npy", values)
    job = [*GCOMPACT, "-t", "f32", "-p", ">0"]
    times = race({kind: [*job, folder / f"in.{kind}", "-o", folder / f"out.{kind}"] for kind in ["raw", "npy"]}, 9, 9)
    require_same("npy", np.load(folder / "out.npy").tobytes(), (folder / "out.raw").read_bytes())
    record("npy", "f32, file to file", {"seconds": times})
    for path in folder.iterdir():
        path.unlink()


def race_on_text(label: str, text: Path, bound: float, is_table: bool) -> None:
    kept = {name: text.with_stem(name) for name in ["gcompact", "mawk", "polars", "tsv-filter"]}
    ours: Command = [*GCOMPACT, "-p", f"{'c' if is_table else 'x'} > {bound}", text, "-o", kept["gcompact"]]
    awk = f"-F, 'NR == 1 || $3 > {bound}'" if is_table else f"'$1 > {bound}'"
    polars = (
        f"import polars as pl; pl.scan_csv('{text}', has_header={is_table}).filter(pl.nth({2 * is_table}) > {bound})"
        f".sink_csv('{kept['polars']}', include_header={is_table})"
    )
    mawk = ["sh", "-c", f"mawk {awk} {text} >{kept['mawk']}"]
    copiers: dict[str, Command] = {"gcompact": ours, "mawk": mawk}
    if shutil.which("tsv-filter"):
        test = f"-H -d , --gt 3:{bound}" if is_table else f"--gt 1:{bound}"
        copiers["tsv-filter"] = ["sh", "-c", f"tsv-filter {test} {text} >{kept['tsv-filter']}"]
    else:
        print(f"{label}: tsv-filter is left out; conda-forge's tsv-utils has it", file=sys.stderr)
    times = race({**copiers, "polars": python(polars)}, 7, 12)
    require_same(label, *(kept[name].read_bytes() for name in copiers))
    # Polars spells numbers its own way, so its values are compared.
    theirs, mine = (pl.read_csv(kept[name], has_header=is_table) for name in ["polars", "gcompact"])
    require_same(label, True, theirs.equals(mine))
    lines = text.read_bytes().count(b"\n") - is_table
    record("text", label, {"seconds": times, "kept": share_kept(ours[:-2], lines), "mib": peak_mib(ours)})


def text(folder: Path) -> None:
    path = folder / "text.csv"
    fractions = RANDOM.normal(0.37, 1, 10**6).tolist()
    for spelling in ["%.6f", "%.18e"]:
        path.write_text("".join(spelling % value + "\n" for value in fractions) * 20)
        race_on_text(f"20M lines of {spelling}", path, 0.37, False)
    path.write_text("".join(f"{value}\n" for value in RANDOM.integers(-(10**6), 10**6, 10**6)) * 20)
    race_on_text("20M integers", path, 37, False)
    rows = (f"{k},site{k % 97},{c:.6f},{c * 31:.3f},{k * 7919 % 1000}\n" for k, c in enumerate(fractions))
    path.write_text("a,b,c,d,e\n" + "".join(rows) * 5)
    race_on_text("5M CSV rows of 5 columns", path, 0.37, True)


def growth(folder: Path) -> None:
    """Time and memory for an input, and for ten times as much of it."""
    wide = ",".join(f"c{k}" for k in range(10000)) + "\n"
    # Label, options, header, a piece to repeat of which one element is kept, and the smaller size.
    jobs = [
        ("raw from a pipe, 0.4 and 4 GB", "-f raw -t u8 -p '>49' -", "", "12", 4 * 10**8),
        ("one flat line, 0.1 and 1 GiB", "-p '>0' FILE", "", "0.25 -1.5 ", GIB // 10),
        ("empty fields, 0.01 and 0.1 GB", "-p '!=0' FILE", "0,0,0\n", ",", 10**7),
        ("quoted fields, 0.05 and 0.5 GB", "-p 'b>0' FILE", "a,b\n", '"p,\n""q""",1\n"r",0\n', 5 * 10**7),
        (
            "10,000 columns, 0.05 and 0.5 GB",
            "-p 'c9999>0' FILE",
            wide,
            "".join("7," * 9999 + f"{k}\n" for k in [0, 1]),
            5 * 10**7,
        ),
    ]
    for label, options, header, piece, size in jobs:
        commands: dict[str, Command] = {}
        for repeats in [size // len(piece), size // len(piece) * 10]:
            path = folder / str(repeats)
            path.write_text(header + piece * repeats)
            run = f"{shlex.join(GCOMPACT)} {options.replace('FILE', str(path))}"
            script = run if "FILE" in options else f"cat {path} | {run}"
            require_same(label, int(subprocess.check_output(["sh", "-c", script + " -c"])), repeats)
            commands[path.name] = ["sh", "-c", script]
        os.sync()
        times = list(race(commands, 5, 5).values())
        record("growth", label, {"seconds": times, "mib": [peak_mib(command) for command in commands.values()]})
        for name in commands:
            (folder / name).unlink()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for group in [start, raw, rows, outputs, npy, text, growth]:
            if group.__name__ in sys.argv[2:] or not sys.argv[2:]:
                group(Path(folder))


main()
