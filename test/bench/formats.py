"""Compression, point clouds, sound and conversions, beside plainer data and the usual tools. Outputs are compared.

formats.py GCOMPACT [compressed|splats|lidar|others|together|floats|names|growth]...
Needs 6 GiB of cache and of room in TMPDIR
"""

import os
import shutil
import struct
import subprocess
import sys
import tempfile
import wave
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from timing import GIB, MIB, Command, checksum, peak_mib, race, record, require_same, seconds

GCOMPACT = [sys.argv[1], "-b", "cpu", "-j", "2"]
RANDOM = np.random.default_rng(1)
PACKERS = {"gz": "gzip", "zst": "zstd", "xz": "xz"}
SPLAT_FIELDS = [
    *("x", "y", "z", "nx", "ny", "nz"),
    *(f"{name}_{k}" for name, count in [("f_dc", 3), ("f_rest", 45)] for k in range(count)),
    "opacity",
    *(f"{name}_{k}" for name, count in [("scale", 3), ("rot", 4)] for k in range(count)),
]


def make_rows(size: int) -> bytes:
    """About that many bytes, with no row twice."""
    values = enumerate(RANDOM.normal(0.37, 1, size // 34).tolist())
    return "".join(f"{k},site{k % 97},{c:.6f},{c * 31:.3f},{k * 7919 % 1000}\n" for k, c in values).encode()


def pack(content: bytes, extension: str) -> bytes:
    """At the tool's default level, but for xz, where that takes minutes. BGZF is gcompact's own."""
    if extension != "bgz":
        return subprocess.check_output([PACKERS[extension], "-1c" if extension == "xz" else "-c"], input=content)
    with tempfile.NamedTemporaryFile(suffix=".bgz") as file:
        subprocess.run([*GCOMPACT, "-f", "raw", "-t", "u8", "-p", "true", "-o", file.name], input=content, check=True)
        return Path(file.name).read_bytes()


def compressed(folder: Path) -> None:
    table = b"a,b,c,d,e\n" + make_rows(10**8)
    kept = {name: folder / f"{name}.csv" for name in ["gcompact", "mawk", "duckdb"]}
    for label, extension in [("gzip", "gz"), ("BGZF", "bgz"), ("zstd", "zst"), ("xz", "xz")]:
        path = folder / f"table.csv.{extension.replace('bgz', 'gz')}"
        path.write_bytes(pack(table, extension))
        os.sync()
        unpack = f"{PACKERS[path.suffix[1:]]} -dc {path}"
        query = f"copy (from '{path}' where c > 0.37) to '{kept['duckdb']}'"
        commands: dict[str, Command] = {
            "gcompact": [*GCOMPACT, "-p", "c > 0.37", path, "-o", kept["gcompact"]],
            "mawk": ["sh", "-c", f"{unpack} | mawk -F, 'NR == 1 || $3 > 0.37' >{kept['mawk']}"],
            "duckdb": [
                sys.executable,
                "-c",
                f"import duckdb; duckdb.connect(config=dict(threads=2)).execute({query!r})",
            ],
        }
        if extension == "xz":
            del commands["duckdb"]  # which can't read it
        times = race(commands, 7, 4)
        require_same(label, kept["gcompact"].read_bytes(), kept["mawk"].read_bytes())
        # DuckDB spells numbers its own way, so the rows' keys are compared.
        require_same(label, *(checksum(["cut", "-d,", "-f1,2", kept[name]]) for name in commands))
        record("compressed", label, {"seconds": times, "mib": peak_mib(commands["gcompact"])})


def ply_header(fields: list[str], count: int, encoding: str = "binary_little_endian") -> bytes:
    properties = "".join(f"property float {name}\n" for name in fields)
    return f"ply\nformat {encoding} 1.0\nelement vertex {count}\n{properties}end_header\n".encode()


def pcd_header(fields: list[str], count: int) -> bytes:
    return f"VERSION 0.7\nFIELDS {' '.join(fields)}\nPOINTS {count}\nDATA binary\n".encode()


def layout_of(fields: list[str]) -> str:
    return ",".join(f"{name}:f32" for name in fields)


def make_points(fields: list[str], size: int) -> NDArray[np.float32]:
    return RANDOM.standard_normal((size // 4 // len(fields), len(fields)), np.float32)


def write_points(path: Path, header: bytes, points: NDArray[np.float32]) -> Path:
    with path.open("wb") as file:
        file.write(header)
        points.tofile(file)
    return path


def write_sound(path: Path, width: int, size: int) -> Path:
    with wave.open(str(path), "wb") as file:
        file.setparams((2, width, 48000, 0, "NONE", ""))
        file.writeframes(RANDOM.bytes(size // (2 * width) * 2 * width))
    return path


def as_raw(path: Path) -> Command:
    return [*GCOMPACT, "-p", "true", "--to", "raw", path]


def splats(folder: Path) -> None:
    points = make_points(SPLAT_FIELDS, GIB)
    raw = write_points(folder / "in.raw", b"", points)
    ply = write_points(folder / "in.ply", ply_header(SPLAT_FIELDS, len(points)), points)
    os.sync()
    plyfile = (
        f"from plyfile import PlyData; ply = PlyData.read('{ply}'); points = ply['vertex'];"
        f"points.data = points.data[points['opacity'] > 0]; ply.write('{folder / 'plyfile.ply'}')"
    )
    job = [*GCOMPACT, "-p", "opacity > 0"]
    commands: dict[str, Command] = {
        "gcompact": [*job, ply, "-o", folder / "out.ply"],
        "raw": [*job, "-t", layout_of(SPLAT_FIELDS), raw, "-o", folder / "out.raw"],
        "plyfile": [sys.executable, "-c", plyfile],
    }
    times = race(commands, 11, 7)
    results = [as_raw(folder / "out.ply"), as_raw(folder / "plyfile.ply"), ["cat", str(folder / "out.raw")]]
    require_same("splats", *map(checksum, results))
    record("splats", "1 GiB of splats", {"seconds": times, "mib": peak_mib(commands["gcompact"])})


def race_to_new_files(commands: dict[str, Command], folders: dict[str, Path], rounds: int) -> dict[str, float]:
    """The least times. Each command's folder is emptied first, since ext4 flushes a file that replaces another."""
    times = dict.fromkeys(commands, float("inf"))
    for _ in range(rounds):
        for name, command in commands.items():
            shutil.rmtree(folders[name], ignore_errors=True)
            folders[name].mkdir()
            times[name] = min(times[name], seconds(command))
    return times


def write_tile(path: Path, millions: int) -> Path:
    """LAS 1.4, point format 6: a square kilometre in no order, of which two fifths are ground."""
    count = 10**6
    header = bytearray(375)
    struct.pack_into("<4s20xBB68xHIIBH", header, 0, b"LASF", 1, 4, 375, 375, 0, 6, 30)
    struct.pack_into("<6d", header, 131, 0.01, 0.01, 0.01, 5e5, 4e6, 0)
    struct.pack_into("<Q", header, 247, millions * count)
    points = np.zeros(count, "3i4,u2,u1,u1,u1,5u1,f8")
    with path.open("wb") as file:
        file.write(header)
        for _ in range(millions):
            points["f0"] = RANDOM.integers(0, 10**5, (count, 3))
            points["f2"] = 0x30 + RANDOM.integers(1, 4, count)
            points["f4"] = RANDOM.choice([1, 2, 2, 5, 6], count)
            points["f6"] = RANDOM.random(count)
            points.tofile(file)
    return path


def lidar(folder: Path) -> None:
    """The least times, of laspy both on the whole file and in chunks."""
    box = "500150 < x < 500850 and 4000150 < y < 4000850"
    test = "(p.classification == 2) & (p.x > 500150) & (p.x < 500850) & (p.y > 4000150) & (p.y < 4000850)"
    tile, kept = folder / "in.las", {name: folder / name / "kept.las" for name in ["gcompact", "whole", "chunks"]}
    whole = f"import laspy; p = laspy.read('{tile}'); p.points = p.points[{test}]; p.write('{kept['whole']}')"
    chunks = (
        f"import laspy; r = laspy.open('{tile}'); w = laspy.open('{kept['chunks']}', 'w', header=r.header)\n"
        f"for p in r.chunk_iterator(10**5): w.write_points(p[{test}])\n"
        "w.close()"
    )
    commands: dict[str, Command] = {
        "gcompact": [*GCOMPACT, "-p", f"classification == 2 and {box}", tile, "-o", kept["gcompact"]],
        "laspy": [sys.executable, "-c", whole],
        "laspy in chunks": [sys.executable, "-c", chunks],
    }
    for millions in [2, 20]:
        write_tile(tile, millions)
        os.sync()
        times = race_to_new_files(
            commands, {name: path.parent for name, path in zip(commands, kept.values(), strict=True)}, 7
        )
        # laspy fills in the date, which comes before this.
        require_same("lidar", *(checksum(["tail", "-c", "+95", path]) for path in kept.values()))
        record("lidar", f"LAS, {millions}M points", {"seconds": times, "mib": peak_mib(commands["gcompact"])})


def others(folder: Path) -> None:
    """Each in its own format to /dev/null, beside its elements as raw."""
    fields = ["x", "y", "z", "r"]
    points = make_points(fields, GIB // 4)
    rows = "".join(" ".join(f"{value:.6f}" for value in point) + "\n" for point in points[: 10**6].tolist())
    (folder / "ascii.ply").write_bytes(ply_header(fields, 4 * 10**6, "ascii") + rows.encode() * 4)
    jobs = [
        ("PCD, 256 MiB", write_points(folder / "in.pcd", pcd_header(fields, len(points)), points), "f32[4]"),
        ("ascii PLY, 4M points", folder / "ascii.ply", "f32[4]"),
        ("16-bit WAV, 256 MiB", write_sound(folder / "16.wav", 2, GIB // 4), "i16[2]"),
        ("24-bit WAV, 256 MiB", write_sound(folder / "24.wav", 3, GIB // 4), "i32[2]"),
    ]
    for label, path, layout in jobs:
        subprocess.run([*as_raw(path), "-o", folder / "in.raw"], check=True)
        os.sync()
        ours: Command = [*GCOMPACT, "-p", "$2 > 0", path]
        raw: Command = [*GCOMPACT, "-p", "$2 > 0", "-f", "raw", "-t", layout, folder / "in.raw"]
        subprocess.run([*ours, "-o", folder / "kept"], check=True)
        require_same(label, checksum(as_raw(folder / "kept")), checksum(raw))
        times = race({"gcompact": [*ours, "-o", "/dev/null"], "raw": raw}, 9, 2)
        record("others", label, {"seconds": times, "mib": peak_mib(ours)})


def together(folder: Path) -> None:
    """File to file, keeping half, beside the same bytes as one raw file. Memory is for ten times the rows."""

    def make(width: int, size: int) -> dict[str, NDArray[np.float32]]:
        widths = {"emb": width, "score": 1, "weight": 1}
        rows = size // 4 // sum(widths.values())
        arrays = {name: RANDOM.standard_normal((rows, items), np.float32) for name, items in widths.items()}
        for name, array in arrays.items():
            np.save(folder / f"{name}.npy", array)
        np.savez(folder / "in.npz", allow_pickle=False, **arrays)
        np.hstack(list(arrays.values())).tofile(folder / "rows.raw")
        np.concatenate(list(arrays.values()), axis=None).tofile(folder / "flat.raw")
        os.sync()
        return arrays

    files = [folder / f"{name}.npy" for name in ["emb", "score", "weight"]]
    outputs = {"gcompact": folder / "ours", "raw": folder / "raw"}
    archives: Command = [folder / "in.npz", "-o", folder / "ours/kept.npz"]
    flat: Command = ["-t", "f32", "-p", ">0", folder / "flat.raw"]
    for width in [128, 1]:
        rows: Command = ["-t", f"emb:f32[{width}],score:f32,weight:f32", "-p", "score > 0", folder / "rows.raw"]
        jobs: dict[str, tuple[Command, Command]] = {
            "three npy": (["--together", "-p", "score > 0", *files, "-o", f"{folder}/ours/"], rows),
            "npz to npz": (["--together", "-p", "score > 0", *archives], rows),
            "npz to npz, apart": (["-p", ">0", *archives], flat),
        }
        make(width, 10 * 100 * MIB)
        mib = {label: peak_mib([*GCOMPACT, *ours]) for label, (ours, _) in jobs.items()}
        names = list(make(width, 100 * MIB))
        for label, (ours, raw) in jobs.items():
            commands: dict[str, Command] = {
                "gcompact": [*GCOMPACT, *ours],
                "raw": [*GCOMPACT, *raw, "-o", folder / "raw/kept"],
            }
            times = race_to_new_files(commands, outputs, 31)
            found = [
                np.load(folder / "ours/kept.npz")[name] if "npz" in label else np.load(folder / f"ours/{name}.npy")
                for name in names
            ]
            require_same(label, np.hstack(found).tobytes(), (folder / "raw/kept").read_bytes())
            record("together", f"{label}, 100 MiB, rows of {width} + 1 + 1", {"seconds": times, "mib": mib[label]})


def floats(folder: Path) -> None:
    """The same values as text, from each width. What is written must read back as it was."""
    values = RANDOM.standard_normal(10**7, np.float32)
    stored = {"f32": values, "f16": values.astype("f2"), "bf16": (values.view("u4") >> 16).astype("u2")}
    commands: dict[str, Command] = {}
    for name, array in stored.items():
        array.tofile(folder / name)
        job = [*GCOMPACT, "-t", name, "-p", "true"]
        commands[name] = [*job, "--to", "text", folder / name]
        text = subprocess.check_output(commands[name])
        require_same(name, subprocess.check_output([*job, "-f", "text", "--to", "raw"], input=text), array.tobytes())
    record("floats", "10M numbers to text", {"seconds": race(commands, 11)})


def names(folder: Path) -> None:
    """The cost of finding columns in a header."""
    path = folder / "wide.csv"
    path.write_text("".join(",".join(f"{start}{k}" for k in range(10**5)) + "\n" for start in ["c", "", "-"]))
    commands: dict[str, Command] = {
        label: [*GCOMPACT, "-p", " and ".join(f"c{k} < 0" for k in range(step - 1, 10**5, step)), "-c", path]
        for label, step in [("one name", 10**5), ("1,000 names", 100)]
    }
    require_same("names", b"1\n", *map(subprocess.check_output, commands.values()))
    record("names", "100,000 columns", {"seconds": race(commands, 21)})


def growth(folder: Path) -> None:
    """Time and memory for an input, and for ten times as much of it. Every element is kept."""
    rows, points = make_rows(10**7), make_points(SPLAT_FIELDS, 10 * MIB)
    pieces = {extension: pack(rows, extension) for extension in [*PACKERS, "bgz"]}

    def table(extension: str) -> Callable[[Path, int], int]:
        def write(path: Path, tens: int) -> int:
            path.write_bytes(pieces[extension] * tens)
            return rows.count(b"\n") * tens

        return write

    def cloud(path: Path, tens: int) -> int:
        write_points(path, ply_header(SPLAT_FIELDS, len(points) * tens), np.tile(points, (tens, 1)))
        return len(points) * tens

    def sound(path: Path, tens: int) -> int:
        write_sound(path, 3, tens * 10**7)
        return tens * 10**7 // 6

    jobs = {"gzip": table("gz"), "BGZF": table("bgz"), "zstd": table("zst"), "xz": table("xz")}
    for name, write in (jobs | {"splat PLY": cloud, "24-bit WAV": sound}).items():
        commands: dict[str, Command] = {}
        for tens in [5, 50]:
            path = folder / str(tens)
            count = write(path, tens)
            commands[path.name] = [*GCOMPACT, "-p", "$1 > -1e9", path, "-o", "/dev/null"]
            require_same(name, int(subprocess.check_output([*commands[path.name][:-2], "-c"])), count)
        os.sync()
        times = list(race(commands, 5, 2).values())
        record("growth", f"{name}, 0.05 and 0.5 GB", {"seconds": times, "mib": [*map(peak_mib, commands.values())]})


def main() -> None:
    for group in [compressed, splats, lidar, others, together, floats, names, growth]:
        if group.__name__ in sys.argv[2:] or not sys.argv[2:]:
            with tempfile.TemporaryDirectory() as folder:
                group(Path(folder))


main()
