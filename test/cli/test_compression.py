"""gzip, BGZF, zstd and xz, in and out, against Python's modules and the zstd command."""

import gzip
import io
import lzma
import struct
import subprocess
import tarfile
import zlib

import numpy as np
from support import COMMAND, KERNELS, Case


def zstd(data, *options):
    return subprocess.run(["zstd", "-qc", *options], input=data, capture_output=True, check=True).stdout


def bgzf_block(data):
    packer = zlib.compressobj(wbits=-15)
    body = packer.compress(data) + packer.flush()
    header = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\6\0BC\2\0" + struct.pack("<H", len(body) + 25)
    return header + body + struct.pack("<II", zlib.crc32(data), len(data))


def bgzf(data, step=30011):
    return b"".join(bgzf_block(data[at : at + step]) for at in range(0, len(data), step)) + bgzf_block(b"")


PACKERS = {"gz": gzip.compress, "bgz": bgzf, "zst": zstd, "xz": lambda data: lzma.compress(data, preset=0)}
UNPACKERS = {"gz": gzip.decompress, "bgz": gzip.decompress, "zst": lambda data: zstd(data, "-d"), "xz": lzma.decompress}
VALUES = np.random.default_rng(1).integers(-999, 999, 150_000).astype("<i4")
TABLE = b"id,v\n" + b"".join(b"%d,%d\n" % row for row in enumerate(VALUES[:40_000]))
KEPT_ROWS = b"id,v\n" + b"".join(b"%d,%d\n" % row for row in enumerate(VALUES[:40_000]) if row[1] > 0)
SMALL = b"v\n1\n-2\n3\n"


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


class Reading(Case):
    def test_each_format_under_each_compression(self):
        kept = VALUES[VALUES > 0].tobytes()
        grid = np.asfortranarray(VALUES.reshape(300, -1))
        jobs = [
            (TABLE, ["-p", "v > 0"], KEPT_ROWS),
            (VALUES.tobytes(), ["-t", "i32", "-p", ">0"], kept),
            (npy(VALUES), ["-p", ">0", "--to", "raw"], kept),
            (npy(grid), ["-p", ">0", "--to", "raw"], kept),
        ]
        for name, pack in PACKERS.items():
            for plain, options, expected in jobs:
                with self.subTest(name, options=options):
                    packed = pack(plain)
                    self.assertEqual(self.output(*options, self.write("input", packed), "-j", 3), expected)
                    self.assertEqual(self.output(*options, "--chunk-size", 70001, stdin=packed), expected)

    def test_kernels_and_chunks_on_blocks(self):
        path = self.write("input", bgzf(VALUES.tobytes(), 1001))
        expected = (np.flatnonzero(VALUES[1:] > VALUES[:-1]) + 1).tobytes()
        for kernel in KERNELS:
            for chunk in [600, 1004, 9999]:
                options = ["-k", kernel, "-j", 4, "--chunk-size", chunk, "-e", "index"]
                self.assertEqual(self.output("-t", "i32", "-p", "x > prev(x)", *options, path), expected)

    def test_streams_end_to_end(self):
        for name, pack in PACKERS.items():
            joined = pack(TABLE[:77]) + pack(b"") + pack(TABLE[77:])
            self.assertEqual(self.output("-p", "v > 0", stdin=joined), KEPT_ROWS, name)
        mixed = bgzf(TABLE[:99_999]) + gzip.compress(TABLE[99_999:200_000]) + bgzf(TABLE[200_000:]) + bytes(700)
        self.assertEqual(self.output("-p", "v > 0", stdin=mixed), KEPT_ROWS)
        skippable = struct.pack("<III", 0x184D2A50, 4, 0)
        self.assertEqual(self.output("-p", "v > 0", stdin=skippable + zstd(TABLE)), KEPT_ROWS)

    def test_a_pipe_that_pauses_in_the_header_and_the_trailer(self):
        named = io.BytesIO()
        with gzip.GzipFile("a long name.csv", "wb", fileobj=named) as file:
            file.write(SMALL)
        for packed in [named.getvalue(), bgzf(SMALL), zstd(SMALL), lzma.compress(SMALL)]:
            self.write("input", packed)
            feed = f"for size in 1 13 {len(packed) - 17} 3; do dd bs=$size count=1 status=none; sleep .15; done <input"
            run = subprocess.run(
                ["sh", "-c", feed + ' | "$@"', "sh", *COMMAND, "-p", "v > 0"], cwd=self.folder, capture_output=True
            )
            self.assertEqual((run.stdout, run.stderr), (b"v\n1\n3\n", b""))

    def test_rows_come_out_while_the_pipe_is_open(self):
        for pack in [gzip.compress, bgzf_block, zstd]:
            with subprocess.Popen(
                [*COMMAND, "-p", "v > 0", "-m", "2"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
            ) as run:
                run.stdin.write(pack(SMALL))
                run.stdin.flush()
                self.assertEqual((run.wait(60), run.stdout.read()), (0, b"v\n1\n3\n"))

    def test_the_name_counts_without_its_compression(self):
        self.assertEqual(self.output("-t", "u8", self.write("a.TXT.gz", gzip.compress(b"1 0 2"))), b"1\n2\n")
        self.assertEqual(self.output("-c", self.write("unpacked.gz", b"1 0 2")), b"2\n")

    def test_a_mask_and_skipped_lines(self):
        mask = self.write("mask", gzip.compress(npy(np.array([True, False, True]))))
        self.assertEqual(self.output("--skip-lines", 1, "--mask", mask, stdin=zstd(b"9 9\n4 5 6")), b"4\n6\n")

    def test_stored_bytes_only_as_raw_with_no_such_name(self):
        packed = gzip.compress(b"\1\2\3")
        job, named = ["-t", "u8", "-p", "true", "--skip-bytes", 1], self.write("a.gz", packed)
        self.assertEqual(self.output(*job, "-f", "raw", stdin=packed), packed[1:])
        for options in [[], [named], ["-f", "raw", named], ["-f", "raw", "-z"]]:
            self.assertEqual(self.output(*job, *options, stdin=packed), b"\2\3")
        self.assertEqual(self.output(*job, "-f", "raw", "-z", stdin=b"\1\2\3"), b"\2\3")
        self.refusal(*job, stdin=gzip.compress(packed), naming=["compressed again"])
        self.refusal(*job, stdin=packed[:3] + bytes(range(99)), naming=["--from raw"])


class BadInput(Case):
    def test_cut_at_every_length(self):
        for name, pack in PACKERS.items():
            packed = pack(SMALL)
            for length in range(len(packed)):
                with self.subTest(name, length=length):
                    path = self.write("cut." + name, packed[:length])
                    self.refusal("-c", path, naming=["cut." + name, "ends "])

    def test_every_byte_changed(self):
        for name, pack in PACKERS.items():
            packed = pack(SMALL)
            for at in range(len(packed)):
                damaged = packed[:at] + bytes([packed[at] ^ 1 << at % 8]) + packed[at + 1 :]
                run = self.launch("-p", "v > 0", stdin=damaged)
                if run.returncode == 0:
                    self.assertEqual(run.stdout, b"v\n1\n3\n", (name, at))
                else:
                    self.assertIn(run.returncode, (1, 2), (name, at, run.stderr))

    def test_a_checksum_far_from_the_start(self):
        for name, from_end in [("gz", 8), ("bgz", 28 + 8), ("zst", 1)]:
            damaged = bytearray(PACKERS[name](TABLE))
            damaged[-from_end] ^= 1
            self.refusal("-p", "v > 0", "-o", "kept", stdin=bytes(damaged), naming=["checksum"])
            self.assertFalse((self.folder / "kept").exists())

    def test_a_block_whose_size_hides_the_next(self):
        blocks = [bytearray(bgzf_block(b"\1" * 1000)) for _ in range(9)]
        struct.pack_into("<H", blocks[4], 16, 2 * len(blocks[4]) - 1)
        self.refusal("-t", "u8", "-c", stdin=b"".join(blocks) + bgzf_block(b""), naming=["damaged"])

    def test_other_bytes_after_the_stream(self):
        for pack in PACKERS.values():
            self.refusal("-c", stdin=pack(SMALL) + b"4\n5\n6\n7\n8\n9\n10\n", naming=["near byte"])

    def test_a_window_past_the_limit(self):
        frame = b"\x28\xb5\x2f\xfd\0" + bytes([(31 - 10) << 3]) + b"\x11\0\0" + b"1\n"
        self.refusal(stdin=frame, naming=["1 GiB"])
        stream = bytearray(lzma.compress(b"1\n"))
        stream[16] = 38  # 2 GiB
        struct.pack_into("<I", stream, 20, zlib.crc32(stream[12:20]))
        self.refusal(stdin=bytes(stream), naming=["1 GiB"])

    def test_what_is_refused_or_doubted(self):
        path = self.write("a.gz", gzip.compress(SMALL))
        self.refusal("--shard", "1/2", path, status=2, naming=["gzip", "unpack"])
        self.refusal("-t", "u8", stdin=gzip.compress(zstd(SMALL)), naming=["compressed again"])
        self.assertIn(b"warning", self.launch("-t", "u8", "-c", self.write("b.gz", b"\x1e\x8b\x08\0")).stderr)

    def test_a_tar_file_is_no_array(self):
        with tarfile.open(self.folder / "a.tgz", "w:gz") as archive:
            archive.add(self.write("numbers", b"1 2 3\n"), "numbers")
        for options in [[], ["-t", "u8"]]:
            self.refusal(*options, "-c", self.folder / "a.tgz", naming=["tar -x", "--decompress"])
        self.assertEqual(self.output("-zc", "-f", "raw", "-t", "u8", "-p", "true", self.folder / "a.tgz"), b"10240\n")


class Writing(Case):
    def test_the_usual_readers_open_it(self):
        for name, unpack in UNPACKERS.items():
            self.output("-p", "v > 0", "-o", "kept.csv." + name, stdin=TABLE)
            self.assertEqual(unpack((self.folder / f"kept.csv.{name}").read_bytes()), KEPT_ROWS)
            self.output(
                "-t", "i32", "-p", ">0", "-o", "kept.npy." + name, "--rejects", "rest." + name, stdin=VALUES.tobytes()
            )
            kept = np.load(io.BytesIO(unpack((self.folder / f"kept.npy.{name}").read_bytes())))
            np.testing.assert_array_equal(kept, VALUES[VALUES > 0])
            self.assertEqual(unpack((self.folder / f"rest.{name}").read_bytes()), VALUES[VALUES <= 0].tobytes())

    def test_the_bytes_do_not_depend_on_chunks_or_threads(self):
        noise = np.random.default_rng(2).bytes(200_000) + TABLE
        for name in ["gz", "zst", "xz"]:
            results = set()
            for options in [("-j", 1), ("-j", 3, "--chunk-size", 4999)]:
                self.output("-f", "raw", "-t", "u8", "-p", "true", *options, "-o", "all." + name, stdin=noise)
                results.add((self.folder / f"all.{name}").read_bytes())
            self.assertEqual([UNPACKERS[name](result) for result in results], [noise])

    def test_nothing_kept_is_a_whole_stream(self):
        for name, unpack in UNPACKERS.items():
            self.output("-p", "false", "-o", "none." + name, stdin="1")
            self.assertEqual(unpack((self.folder / f"none.{name}").read_bytes()), b"")
            self.assertEqual(self.output("-c", "none." + name), b"0\n")

    def test_gzip_is_written_as_bgzf(self):
        self.output("-p", "v > 0", "-o", "kept.gz", stdin=TABLE)
        rest, blocks = (self.folder / "kept.gz").read_bytes(), []
        while rest:
            size = struct.unpack_from("<H", rest, 16)[0] + 1
            blocks.append(rest[:size])
            rest = rest[size:]
        self.assertEqual(b"".join(map(gzip.decompress, blocks)), KEPT_ROWS)
        self.assertEqual(blocks[-1], bgzf_block(b""))
