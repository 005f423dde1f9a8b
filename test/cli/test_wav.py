"""WAV, in and out, against soundfile."""

import gzip
import io
import itertools
import os
import re
import struct
import subprocess

import numpy as np
import soundfile
from support import COMMAND, KERNELS, Case

# The bits of an integer sample, or the type of a float.
SUBTYPES = {"PCM_U8": 8, "PCM_16": 16, "PCM_24": 24, "PCM_32": 32, "FLOAT": "float32", "DOUBLE": "float64"}
CONTAINERS = [("WAV", "LITTLE"), ("WAV", "BIG"), ("WAVEX", "LITTLE"), ("RF64", "LITTLE")]


def make_sound(frames, channels, subtype, container="WAV", endian="LITTLE", rate=8000):
    file = io.BytesIO()
    noise = np.random.default_rng(frames).uniform(-1, 1, (frames, channels))
    soundfile.write(file, noise, rate, subtype, endian, container)
    return file.getvalue()


def load(content):
    """The values as they are stored, in rows, and what else must survive."""
    with soundfile.SoundFile(io.BytesIO(content)) as file:
        kind = SUBTYPES[file.subtype]
        values = file.read(dtype=kind if isinstance(kind, str) else "int32", always_2d=True)
        if not isinstance(kind, str):
            values = (values >> 32 - kind) + (128 if kind == 8 else 0)
        return values, (file.format, file.subtype, file.endian, file.samplerate)


def chunk(name, body, size=None):
    return name + struct.pack("<I", len(body) if size is None else size) + body + bytes(len(body) % 2)


def fmt(channels=1, width=2, tag=1, bits=None):
    frame = channels * width
    return chunk(b"fmt ", struct.pack("<HHIIHH", tag, channels, 8000, 8000 * frame, frame, bits or 8 * width))


def riff(*chunks, size=None):
    body = b"WAVE" + b"".join(chunks)
    return b"RIFF" + struct.pack("<I", len(body) if size is None else size) + body


SAMPLES = struct.pack("<4h", 5, -200, 300, 0)
TAGS = chunk(b"LIST", b"INFOodd")
ALL = ["-p", "true", "--to", "raw"]


class Filtering(Case):
    def assert_sound(self, content, expected, kind):
        values, got_kind = load(content)
        np.testing.assert_array_equal(values, expected)
        self.assertEqual(got_kind, kind)
        if not content.startswith(b"RF64"):
            self.assertEqual(
                int.from_bytes(content[4:8], "big" if b"RIFX" in content[:4] else "little"), len(content) - 8
            )
        self.assertEqual(len(content) % 2, 0)

    def test_every_sample_format_and_container(self):
        for subtype, container, channels in itertools.product(SUBTYPES, CONTAINERS, [1, 3]):
            with self.subTest(subtype, container=container, channels=channels):
                content = make_sound(1001, channels, subtype, *container)
                values, kind = load(content)
                middle = 128 if subtype == "PCM_U8" else 0
                keep = values[:, -1] > middle
                test = ["-p", f"{'x' if channels == 1 else '$3'} > {middle}"]
                self.output(*test, self.write("sound", content), "-o", "kept", "--rejects", "rest")
                kept = (self.folder / "kept").read_bytes()
                self.assert_sound(kept, values[keep], kind)
                self.assert_sound((self.folder / "rest").read_bytes(), values[~keep], kind)
                self.assertEqual(self.output(*test, "--chunk-size", 101, "-j", 3, stdin=content), kept)
                array = np.load(io.BytesIO(self.output(*test, "--to", "npy", stdin=gzip.compress(content))))
                np.testing.assert_array_equal(array, values[keep] if channels > 1 else values[keep, 0])

    def test_kernels_parts_and_outputs(self):
        for subtype in ["PCM_16", "PCM_24"]:
            content = make_sound(40_001, 2, subtype, "WAVEX")
            path, (values, kind) = self.write("sound.wav", content), load(content)
            keep = np.append(False, np.diff(values[:, 0]) > 0)
            test = ["-p", "$1 > prev($1)", path]
            for kernel in KERNELS:
                self.assert_sound(self.output(*test, "-k", kernel), values[keep], kind)
            parts = [load(self.output(*test, "--shard", f"{k}/3"))[0] for k in (1, 2, 3)]
            np.testing.assert_array_equal(np.concatenate(parts), values[keep])
            self.assert_sound(self.output(*test, "-s", "$2"), values[keep][:, [1]], kind)
            self.assert_sound(self.output(*test, "--names", "l,r", "-s", "r,l,r"), values[keep][:, [1, 0, 1]], kind)
            self.assert_sound(self.output(*test, "--limit", 99), values[:99][keep[:99]], kind)
            self.assert_sound(self.output(*test, "-m", 0), values[:0], kind)
            self.output(*test, path, "-o", "joined")
            self.assert_sound((self.folder / "joined").read_bytes(), np.tile(values[keep], (2, 1)), kind)
            np.testing.assert_array_equal(np.load(io.BytesIO(self.output(*test, "-e", "index"))), np.flatnonzero(keep))
            table = np.loadtxt(io.BytesIO(self.output(*test, "-s", "i,x", "--to", "text")))
            np.testing.assert_array_equal(table, np.column_stack([np.flatnonzero(keep), values[keep]]))
            self.assertEqual(int(self.output("-e", "summary", "-s", "$2", path).split()[-2]), values[:, 1].max())
            self.assertIn(b"8000 Hz", self.output("--info", path))

    def test_what_wav_can_not_hold(self):
        path = self.write("a.wav", make_sound(9, 1, "PCM_16"))
        self.refusal("-s", "i,x", path, status=2, naming=["--to text"])
        self.refusal("-e", "index", "--to", "wav", path, status=2, naming=["--to text"])
        self.refusal("--to", "wav", stdin="1 2", status=2, naming=["sample rate"])
        self.refusal("-t", "f32", path, status=2, naming=["--type"])
        self.refusal(path, self.write("b.wav", make_sound(9, 1, "PCM_16", rate=9000)), naming=["sample rate differs"])
        self.refusal(self.write("c", make_sound(9, 1, "PCM_24")), self.write("d", make_sound(9, 1, "PCM_32")))
        self.refusal(stdin=make_sound(9, 1, "ULAW"), naming=["compressed", "sox"])

    def test_a_count_comes_while_the_pipe_is_open(self):
        for width in [2, 3]:
            with subprocess.Popen([*COMMAND, "-c", "-m", "2"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
                run.stdin.write(riff(fmt(1, width), chunk(b"data", b"\1" * 6)))
                run.stdin.flush()
                self.assertEqual((run.wait(60), run.stdout.read()), (0, b"2\n"))


class Slips(Case):
    def assert_samples(self, content, expected=SAMPLES, warning=b""):
        for run in [self.launch(*ALL, self.write("sound", content)), self.launch(*ALL, stdin=content)]:
            self.assertEqual((run.returncode, run.stdout), (0, expected), run.stderr)
            self.assertEqual(run.stderr.count(b"\n"), bool(warning), run.stderr)
            self.assertIn(warning, run.stderr)

    def test_other_chunks_and_tags_are_no_samples(self):
        data = chunk(b"data", SAMPLES)
        self.assert_samples(riff(TAGS, fmt(), TAGS, data, TAGS, TAGS))
        self.assert_samples(riff(TAGS[:-1], fmt(), data, TAGS[:-1], TAGS[:-1]))
        for appended in [bytes(999), b"ID3\4\0" + bytes(99), b"TAGa title", TAGS]:
            self.assert_samples(riff(fmt(), data) + appended)
        for size in [0, 43, 45, 52]:
            self.assert_samples(riff(fmt(), data, size=size))
        self.assert_samples(riff(fmt(), chunk(b"data", b""), TAGS), b"")

    def test_24_bits_in_the_low_bytes_of_four(self):
        values = np.random.default_rng(24).integers(-(2**23), 2**23, (999, 2)).astype("<i4")
        for stored in [values, values & 0xFFFFFF]:
            content = riff(fmt(2, 4, bits=24), chunk(b"data", stored.tobytes()))
            self.assert_samples(content, values.tobytes())
            kept = self.output("-p", "$2 < 0", "--chunk-size", 100, "-j", 3, stdin=content)
            self.assert_samples(kept, values[values[:, 1] < 0].tobytes())
        for bad in [0x01000000, 0xFF7FFFFF]:
            content = riff(fmt(1, 4, bits=24), chunk(b"data", struct.pack("<2I", 5, bad)))
            self.refusal("-c", stdin=content, naming=["byte 48", "--from raw --skip-bytes 44 --type 'i32[1]'"])
            self.assertEqual(self.output("-c", "--limit", 1, stdin=content), b"1\n")

    def test_a_size_that_includes_the_header(self):
        for excess, width in itertools.product([36, 44], [2, 3]):
            content = riff(fmt(1, width), chunk(b"data", b"\1" * 4 * width, 4 * width + excess))
            for source in [[self.write("sound", content)], []]:
                message = self.refusal("-c", *source, stdin=content, naming=["includes the header", "--limit 4"])
                self.assertEqual(message.count("\n"), 1)
                self.assertEqual(self.output("-c", "--limit", 4, *source, stdin=content), b"4\n")

    def test_a_size_that_wrapped(self):
        content = riff(fmt(), chunk(b"data", SAMPLES))
        os.truncate(path := self.write("FILE", content), len(content) + 2**32)
        for job in ["-c", "--info"]:
            self.refusal(job, path, naming=["wrapped at 4 GiB", f"--limit {2**31 + 4}"])
        self.write("FILE", content + SAMPLES)
        remedy = re.search(r"\{.*\}", self.refusal("-c", path, naming=["wrapped"]))[0]
        piped = subprocess.run(["sh", "-c", remedy], cwd=self.folder, capture_output=True, check=True).stdout
        self.assert_samples(piped, SAMPLES * 2)

    def test_the_lengths_that_writers_give_to_a_pipe(self):
        for whole, size in [(2**32 - 1, 2**32 - 1), (0x7FFFF024, 0x7FFFF000), (0x80000024, 2**31), (36, 0), (0, 0)]:
            self.assert_samples(riff(fmt(), chunk(b"data", SAMPLES, size), size=whole))
        by_sox = riff(fmt(1, 3), chunk(b"data", b"\1\0\0\xfe\xff\xff", 0x7FFFEFFF), size=0x7FFFF024)
        self.assert_samples(by_sox, struct.pack("<2i", 1, -2))
        self.output("-p", "true", "-o", "kept", stdin=by_sox)
        self.assertEqual((self.folder / "kept").read_bytes(), riff(fmt(1, 3), chunk(b"data", b"\1\0\0\xfe\xff\xff")))

    def test_a_partial_last_frame(self):
        for size, after in [(None, TAGS), (2**32 - 1, b"")]:
            self.assert_samples(riff(fmt(3), chunk(b"data", SAMPLES, size), after), SAMPLES[:6], b"last frame")
            widened = struct.pack("<2i", 0x380005, 0x012CFF)
            self.assert_samples(riff(fmt(1, 3), chunk(b"data", SAMPLES, size), after), widened, b"last frame")

    def test_a_frame_whose_last_bytes_the_header_leaves_out(self):
        self.refusal("-p", "true", "-c", stdin=riff(fmt(3), chunk(b"data", bytes(12), 10)), naming=["--limit 1"])

    def test_samples_that_the_header_leaves_out(self):
        for content in [
            riff(fmt(), chunk(b"data", SAMPLES, 4)),
            riff(fmt(), chunk(b"data", bytes(8), 4)),
            riff(fmt(), chunk(b"data", SAMPLES[:4])) + SAMPLES,
            riff(fmt(), chunk(b"data", SAMPLES[:4])) * 2,
        ]:
            self.refusal("-c", stdin=content, naming=["--limit 2"])
            self.assertEqual(len(self.output(*ALL, "--limit", 2, stdin=content)), 4)
