"""Formats that are not read are named, and raw numbers that merely start like them are left alone."""

import gzip
import io
import lzma
import pickle
import struct
import tarfile

from support import Case
from test_archives import zip_of


def tar(dialect):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w", format=dialect) as archive:
        archive.addfile(tarfile.TarInfo("a.f32"))
    return file.getvalue()


FILES = [
    ("lz4", struct.pack("<I3BI", 0x184D2204, 0x64, 0x40, 0xA7, 0)),
    *[("lzma", lzma.compress(b"abc", lzma.FORMAT_ALONE, preset=preset)) for preset in [0, 6]],
    *[("tar", tar(dialect)) for dialect in [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT]],
    *[("NIfTI", struct.pack(order + "i340x4s8x", 348, b"n+1")) for order in "<>"],
    ("NIfTI", struct.pack("<i8s540x", 540, b"n+2\0\r\n\x1a\n")),
    *[("PyTorch", pickle.dumps(0x1950A86A20F9469CFC6C, protocol) + bytes(9)) for protocol in [2, 4]],
]
JOB = ["-t", "u8", "-p", "true"]


class Foreign(Case):
    def test_each_is_named_unless_read_as_raw(self):
        for name, content in [*FILES, ("PyTorch", zip_of([("model/data.pkl", b""), ("model/data/0", b"1234")]))]:
            path = self.write("data", content)
            self.refusal(*JOB, path, naming=[name, "--from raw"])
            self.refusal(path, naming=[name])
            self.assertEqual(self.output(*JOB, "-f", "raw", path), content)
            self.assertEqual(self.output(*JOB, "--skip-bytes", 4, path), content[4:])
        for name, content in FILES:
            self.refusal(*JOB, stdin=gzip.compress(content), naming=[name])

    def test_lzma_with_a_stated_length_needs_its_name(self):
        content = struct.pack("<BIQ9x", 0x5D, 1 << 24, 3)
        self.refusal(*JOB, self.write("a.lzma", content), naming=["lzma"])
        self.assertEqual(self.output(*JOB, self.write("a.i32", content)), content)

    def test_numbers_that_start_alike(self):
        for first in [93, 348, 540, 0x0280]:
            for rest in [0, 1, -1]:
                content = struct.pack("<200i", first, *[rest] * 199)
                self.assertEqual(self.output(*JOB, self.write("data", content)), content)

    def test_a_pointer_of_git_lfs(self):
        pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 4000\n"
        for extension in ["npy", "npz", "safetensors", "ply", "pcd", "las", "wav", "csv", "bin", "nii.gz"]:
            path = self.write("a." + extension, pointer)
            for job in [["-c"], ["--info"], [*JOB, "-f", "raw"], [*JOB, "--skip-bytes", 352]]:
                self.refusal(*job, path, naming=["git lfs pull"])
        self.refusal("--mask", "a.bin", stdin="1", naming=["git lfs pull"])
        self.refusal("-p", "id in @a.csv", stdin="id\na\n", naming=["git lfs pull"])
