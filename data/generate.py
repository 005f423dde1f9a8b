"""Makes the sample files beside this script, or in the folder given. All of them are invented."""

import gzip
import io
import json
import math
import random
import struct
import sys
import wave
from collections.abc import Callable
from pathlib import Path

POINTS = 200


# Python promises the same sequence in every version for random() alone, so all draws go through it.
def between(rng: random.Random, low: float, high: float) -> float:
    return low + (high - low) * rng.random()


def below(rng: random.Random, bound: int) -> int:
    return int(bound * rng.random())


def npy(descr: str, shape: tuple[int, ...], body: bytes) -> bytes:
    dictionary = f"{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}"
    header = dictionary.ljust(117).encode() + b"\n"
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + body


def signal(rng: random.Random) -> bytes:
    """32 f32 samples of a noisy sine."""
    return struct.pack("<32f", *(round(5 * math.sin(k / 2) + between(rng, -1, 1), 2) for k in range(32)))


def elevation(rng: random.Random) -> bytes:
    """A 24 by 24 tile of big-endian i16 heights, with -32768 for a void."""
    heights = [400 + 3 * row - 2 * column + below(rng, 9) for row in range(24) for column in range(24)]
    return struct.pack(">576h", *(height if below(rng, 12) else -32768 for height in heights))


def scan(rng: random.Random) -> bytes:
    """Lidar points: f32 x, y, z and reflectance."""
    limits = [(-80, 80), (-60, 60), (-2, 3), (0, 1)]
    return b"".join(struct.pack("<f", round(between(rng, *pair), 3)) for _ in range(POINTS) for pair in limits)


def labels(rng: random.Random) -> bytes:
    """A u32 for each lidar point: its class in the low half, its object's number in the high half."""
    classes = [10, 30, 40, 50, 70]
    return b"".join(struct.pack("<HH", classes[below(rng, len(classes))], below(rng, 20)) for _ in range(POINTS))


def events(rng: random.Random) -> bytes:
    """Detector events of 13 bytes: u64 nanoseconds, u8 channel, f32 energy."""
    time, records = 1_700_000_000_000_000_000, []
    for _ in range(200):
        time += 1 + below(rng, 5000)
        records.append(struct.pack("<QBf", time, below(rng, 8), round(between(rng, 20, 900), 1)))
    return b"".join(records)


def states(rng: random.Random) -> bytes:
    """A 16-byte preamble, then u16 status words in runs."""
    runs = (struct.pack("<H", below(rng, 16) | below(rng, 2) << 15) * (1 + below(rng, 12)) for _ in range(40))
    return b"STATELOG".ljust(16, b"\0") + b"".join(runs)


def weights(rng: random.Random) -> bytes:
    """A 32 by 8 f32 matrix with a few NaNs and infinities."""
    values = [between(rng, -1, 1) for _ in range(256)]
    for fault in [math.nan, math.nan, math.nan, math.nan, math.inf, -math.inf]:
        values[below(rng, len(values))] = fault
    return npy("<f4", (32, 8), struct.pack("<256f", *values))


def embeddings(rng: random.Random) -> bytes:
    """24 rows of 8 f32, of which one has a NaN and one is all zeros."""
    values = [between(rng, -1, 1) for _ in range(24 * 8)]
    values[43] = math.nan
    values[80:88] = [0] * 8
    return npy("<f4", (24, 8), struct.pack("<192f", *values))


def document_ids(rng: random.Random) -> bytes:
    return "".join(f"doc-{row:02}{below(rng, 100):02}\n" for row in range(24)).encode()


def classes(rng: random.Random) -> bytes:
    return npy("|u1", (24,), bytes(below(rng, 4) for _ in range(24)))


def checkpoint(rng: random.Random) -> bytes:
    """Four small f32 tensors as safetensors. Training has gone wrong in the second layer."""
    shapes = {"layer0.weight": [8, 4], "layer0.bias": [8], "layer1.weight": [2, 8], "layer1.bias": [2]}
    entries, body = {}, b""
    for name, shape in shapes.items():
        values = [between(rng, -1, 1) for _ in range(math.prod(shape))]
        if name == "layer1.weight":
            values[3], values[11], values[12] = math.nan, math.inf, math.nan
        entries[name] = {"dtype": "F32", "shape": shape, "data_offsets": [len(body), len(body) + 4 * len(values)]}
        body += struct.pack(f"<{len(values)}f", *values)
    header = json.dumps(entries, separators=(",", ":")).encode()
    header += b" " * (-len(header) % 8)
    return struct.pack("<Q", len(header)) + header + body


def splats(rng: random.Random) -> bytes:
    """90 Gaussian splats as binary PLY, without their colours and shapes. Opacity is a logit."""
    limits = {"x": (-2, 2), "y": (-2, 2), "z": (0, 3), "opacity": (-6, 4)}
    properties = "".join(f"property float {name}\n" for name in limits)
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex 90\n{properties}end_header\n"
    return header.encode() + struct.pack("<360f", *(between(rng, *pair) for _ in range(90) for pair in limits.values()))


def take(rng: random.Random) -> bytes:
    """A twentieth of a second of 16-bit mono sound: a tone, with four clicks."""
    samples = [round(9000 * math.sin(k / 3)) for k in range(400)]
    for click in [32767, -32768, 25000, -21000]:
        samples[below(rng, len(samples))] = click
    content = io.BytesIO()
    with wave.open(content, "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(struct.pack("=400h", *samples))
    return content.getvalue()


def readings(rng: random.Random) -> bytes:
    """A flat text array, one number a line."""
    return "".join(f"{between(rng, -10, 30):.2f}\n" for _ in range(40)).encode()


def measurements(rng: random.Random) -> bytes:
    """A table with a header, a quoted field and a missing value."""
    sites = ["harbour", '"ridge, north"', "meadow", "quarry"]
    lines = ["id,site,temperature,humidity"]
    for number in range(1, 25):
        temperature = "" if number == 7 else f"{between(rng, -5, 30):.1f}"
        lines.append(f"{number},{sites[number % len(sites)]},{temperature},{30 + below(rng, 65)}")
    return "".join(line + "\n" for line in lines).encode()


def associations(rng: random.Random) -> bytes:
    """A gzipped table of variants and their p-values. It is stored, since deflated bytes vary with zlib."""
    lines = ["CHR\tSNP\tBP\tBETA\tP"]
    for number in range(60):
        chromosome, p_value = ["1", "6", "22", "X"][number // 15], f"{between(rng, 1, 9):.2f}e-{1 + below(rng, 10):02}"
        position, effect = 10_000 * number + below(rng, 9000), between(rng, -0.3, 0.3)
        lines.append(f"{chromosome}\trs{1000 + number}\t{position}\t{effect:.4f}\t{p_value}")
    packed = io.BytesIO()
    with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=0, mtime=0) as stream:
        stream.write("".join(line + "\n" for line in lines).encode())
    return packed.getvalue()


def variants(rng: random.Random) -> bytes:
    """Names of variants, one a line. Not all are in the table."""
    return "".join(f"rs{1000 + 7 * number + below(rng, 7)}\n" for number in range(12)).encode()


def capture(rng: random.Random) -> bytes:
    """600 IQ samples as pairs of u8: noise, with two bursts of a carrier."""
    samples = bytearray()
    for k in range(600):
        amplitude = 90 if 140 <= k < 200 or 420 <= k < 450 else 0
        samples += bytes(round(127.5 + amplitude * part(k / 3) + between(rng, -6, 6)) for part in (math.cos, math.sin))
    return bytes(samples)


def tile(rng: random.Random) -> bytes:
    """LAS 1.2, point format 0, in centimetres: sloping ground (class 2), and trees (5) that return a pulse first."""
    points = []
    for _ in range(POINTS):
        x, y, is_tree = below(rng, 10000), below(rng, 10000), rng.random() < 0.4
        z = 31000 + x // 20 + below(rng, 1500 if is_tree else 10)
        points.append((x, y, z, below(rng, 256), 0o21 if is_tree else 0o22, 5 if is_tree else 2))
    offsets, trees = (5e5, 4e6, 0), sum(point[5] == 5 for point in points)
    bounds = [pick(point[axis] for point in points) * 0.01 + offsets[axis] for axis in range(3) for pick in (max, min)]
    header = struct.pack("<4s20xBB64xHHHIIBH", b"LASF", 1, 2, 1, 2026, 227, 227, 0, 0, 20)
    header += struct.pack("<3I12x12d", POINTS, trees, POINTS - trees, 0.01, 0.01, 0.01, *offsets, *bounds)
    return header + b"".join(struct.pack("<3iHBB4x", *point) for point in points)


SAMPLES: dict[str, Callable[[random.Random], bytes]] = {
    "signal.f32": signal,
    "elevation.hgt": elevation,
    "scan.bin": scan,
    "labels.u32": labels,
    "events.bin": events,
    "states.bin": states,
    "weights.npy": weights,
    "emb.npy": embeddings,
    "ids.txt": document_ids,
    "classes.npy": classes,
    "model.safetensors": checkpoint,
    **{f"scans/{number:03}.bin": scan for number in range(3)},
    "splats.ply": splats,
    "tile.las": tile,
    "take.wav": take,
    "readings.txt": readings,
    "measurements.csv": measurements,
    "associations.tsv.gz": associations,
    "variants.txt": variants,
    "capture.cu8": capture,
}


def main() -> None:
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    for name, make in SAMPLES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(make(random.Random(name)))


if __name__ == "__main__":
    main()
