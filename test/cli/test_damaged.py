"""PLY, PCD, LAS and WAV files that are cut, damaged, paused or too large: the result is right, or an error."""

import gzip
import os
import re
import struct
import subprocess

import numpy as np
from support import Case
from test_faults import FAULTY
from test_las import EXTRAS, loaded, make_las, vlr
from test_limits import MIB, LimitCase, capped
from test_points import every_kind, faces, ply
from test_wav import TAGS, chunk, fmt, make_sound, riff

POINTS = np.array([(k % 2, 7) for k in range(12)], [("x", "f4"), ("k", "u2")])
FILES = {
    **every_kind(POINTS),
    "mesh.ply": ply(POINTS, "<", [faces(2, "edge")], [faces(2)]),
    "ascii mesh.ply": ply(POINTS, None, [faces(2, "edge")], [faces(2)]),
    "legacy.las": make_las(12, "1.2", 0),
    "extended.las": make_las(12, "1.4", 6, EXTRAS[:1], evlrs=[vlr()]),
    "plain.wav": make_sound(12, 2, "PCM_16"),
    "wide.wav": make_sound(12, 1, "FLOAT", "RF64"),
    "big.wav": make_sound(12, 3, "PCM_24", endian="BIG"),
    "tagged.wav": riff(TAGS, fmt(1, 3), chunk(b"data", bytes(range(36))), TAGS),
}
FRAME_SIZES = {"plain.wav": 4, "wide.wav": 4, "big.wav": 9, "tagged.wav": 3}
COUNT = ["-p", "true", "-c"]
AS_RAW = ["-p", "true", "--to", "raw"]
# 1 tries every place in a file.
STEP = int(os.environ.get("TEST_BYTE_STRIDE", 1))


def element_places(name):
    content = FILES[name]
    if name.endswith(".wav"):
        start, size = content.index(b"data") + 8, 12 * FRAME_SIZES[name]
    elif name.endswith(".las"):
        header = loaded(content).header
        start, size = header.offset_to_point_data, 12 * header.point_format.size
    elif "ascii" in name:
        lines = re.search(rb"(?m)(^[01](\.0+)? 7\n){12}", content)
        start, size = lines.start(), len(lines[0])
    elif "compressed" in name:
        start = content.index(b"binary_compressed\n") + len(b"binary_compressed\n") + 8
        size = len(content) - start
    else:
        stored = POINTS.astype(POINTS.dtype.newbyteorder(">" if name == "big.ply" else "<")).tobytes()
        start, size = content.index(stored), len(stored)
    return range(start, start + size)


class Damage(Case):
    def is_refused(self, run):
        if run.returncode:
            self.assertIn(run.returncode, (1, 2), run.stderr)
            self.assertRegex(run.stderr, b"gcompact: .*; ")
        return run.returncode != 0

    def test_cut_at_every_length(self):
        for name, content in FILES.items():
            whole = self.output(*AS_RAW, stdin=content)
            for length in range(0, len(content), STEP):
                with self.subTest(name, length=length):
                    path = self.write(name, content[:length])
                    # A pipe has no name by which a few bytes could be known.
                    is_piped = length > 60 and length % 2
                    run = self.launch(*AS_RAW, "-" if is_piped else path, stdin=content[:length])
                    self.assertTrue(self.is_refused(run) or run.stdout == whole, run.stdout)

    def elements_after_each_change(self, name, places):
        """For each change: its place, and the numbers of the elements that it alters, or None if it is refused."""
        content = FILES[name]
        whole = np.frombuffer(self.output(*AS_RAW, stdin=content), "u1").reshape(12, -1)
        for at, mask in [(place, bits) for place in places[::STEP] for bits in [1 << place % 8, 0xFF]]:
            path = self.write(name, content[:at] + bytes([content[at] ^ mask]) + content[at + 1 :])
            run = self.launch(*AS_RAW, path)
            if self.is_refused(run):
                yield at, None
                continue
            self.assertEqual(len(run.stdout), whole.size, (name, at, mask))
            differs = np.frombuffer(run.stdout, "u1").reshape(whole.shape) != whole
            yield at, np.flatnonzero(differs.any(axis=1)).tolist()

    def test_a_change_around_the_elements_is_refused_or_alters_none(self):
        for name, content in FILES.items():
            places = element_places(name)
            around = [at for at in range(len(content)) if at not in places]
            # Other bytes may follow the points of LAS, so nothing gives away a smaller count or size of them.
            around = [at for at in around if not (name.endswith(".las") and at in range(105, 111))]
            outcomes = list(self.elements_after_each_change(name, around))
            self.assertEqual([(at, altered) for at, altered in outcomes if altered], [], name)
            self.assertIn(None, [altered for _, altered in outcomes], name)

    def test_a_change_in_a_binary_element_alters_just_that_one(self):
        for name in [name for name in FILES if "ascii" not in name and "compressed" not in name]:
            places = element_places(name)
            for at, altered in self.elements_after_each_change(name, places):
                self.assertEqual(altered, [places.index(at) * 12 // len(places)], (name, at))

    def test_a_change_in_a_line_is_refused_or_alters_no_other(self):
        for name in [name for name in FILES if "ascii" in name]:
            places = element_places(name)
            for at, altered in self.elements_after_each_change(name, places):
                self.assertIn(altered, [None, [], [FILES[name].count(b"\n", places.start, at)]], (name, at))

    def test_a_change_in_compressed_elements_is_refused_or_loses_none(self):
        name = "binary_compressed.pcd"
        outcomes = [altered for _, altered in self.elements_after_each_change(name, element_places(name))]
        # LZF has no checksum, so only a change that upsets the sizes can be noticed.
        self.assertIn(None, outcomes)

    def test_cut_into_chunks_for_several_threads(self):
        for name, content in FILES.items():
            # A mesh that loses points is no longer one.
            job = ["-p", "i % 3", self.write(name, content), *(["--to", "raw"] if "mesh" in name else [])]
            expected = self.output(*job, "-j", 1)
            for size in [1, 20]:
                self.assertEqual(self.output(*job, "-j", 3, "--chunk-size", size), expected, (name, size))

    def test_more_points_than_the_header_states(self):
        for name in ["ascii.ply", "little.ply", "ascii.pcd", "binary.pcd"]:
            content = FILES[name].replace(b" 12\n", b" 11\n")
            self.refusal(*COUNT, stdin=content, naming=["--limit 11"])
            self.assertEqual(self.output(*COUNT, "--limit", 11, stdin=content), b"11\n")

    def test_a_checksum_after_the_last_element(self):
        for content in FILES.values():
            packed = bytearray(gzip.compress(content + bytes(MIB)))
            packed[-8] ^= 1
            self.refusal(*COUNT, stdin=bytes(packed), naming=["checksum"])

    def test_a_pipe_that_pauses(self):
        for name, content in FILES.items():
            command = [*FAULTY, "-p", "i % 2", "--to", "raw"]
            expected = self.output(*command[len(FAULTY) :], stdin=content)
            # At 0, it pauses after every byte.
            for place in [0, *range(1, len(content), 5 * STEP)]:
                environment = {**os.environ, "FAULT": "pause", "FAULT_AT": str(place), "FAULT_LOG": "log"}
                run = subprocess.run(command, input=content, capture_output=True, cwd=self.folder, env=environment)
                self.assertEqual((run.stdout, run.stderr), (expected, b""), (name, place))


class Limits(LimitCase):
    def test_the_length_of_a_header(self):
        for name, place, mark in [("little.ply", b"comment", b"comment "), ("binary.pcd", b"WIDTH", b"# ")]:
            fitting, long = (
                FILES[name].replace(place, mark + b"x" * size + b"\n" + place) for size in (MIB - 999, 99 * MIB)
            )
            self.works(*COUNT, stdin=fitting, expected=b"12\n")
            self.refused(*COUNT, self.write("long", long), limit="1 MiB")

    def test_sizes_are_checked_before_memory_is_taken(self):
        def compressed(points, packed_size, count=1):
            header = f"FIELDS x\nSIZE 1\nTYPE U\nCOUNT {count}\nPOINTS {points}\nDATA binary_compressed\n"
            return header.encode() + struct.pack("<II", packed_size, points % 2**32) + bytes(99)

        self.refused(*COUNT, stdin=compressed(1, 1, count=2**24 + 1), limit="16 MiB")
        self.refused(*COUNT, stdin=compressed(2**32, 99), limit="4 GiB")
        for content, words in [
            (compressed(2**32 - 1, 99), "sizes"),
            (compressed(2**32 - 1, 2**31), "end early"),
            (FILES["little.ply"].replace(b" 12\n", b" " + b"9" * 18 + b"\n"), "ends after 12"),
            (FILES["ascii.ply"].replace(b" 12\n", b" " + b"9" * 18 + b"\n"), "ends after 12"),
            (FILES["mesh.ply"].replace(b"edge 2", b"edge " + b"9" * 18), "edge"),
            (riff(chunk(b"fmt ", fmt()[8:], 2**32 - 2)), "ends before"),
        ]:
            for path in ["-", self.write("claims", content)]:
                self.refusal("-b", "cpu", "-j", 2, *COUNT, path, stdin=content, naming=[words], **capped(48))
