"""npz and safetensors, against NumPy and the safetensors package."""

import gzip
import io
import itertools
import json
import os
import re
import struct
import unittest
import warnings
import zipfile
from unittest import mock

import numpy as np
import safetensors
import safetensors.numpy
from support import KERNELS, Case
from test_limits import LimitCase, capped

RANDOM = np.random.default_rng(13)
TYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]
TENSORS = {
    **{f"layer.{np.dtype(code)}": RANDOM.integers(-9, 9, (41, 7)).astype(code) for code in TYPES},
    "large": RANDOM.standard_normal((900, 300), np.float32),
    "scalar": np.array(3, "f4"),
    "empty": np.zeros((0, 3), "i4"),
}
SMALL = {"a": np.array([1, -2, 3], "i4"), "bb": np.array([[0.5, -1], [2, 4]], "f2")}


def npz(arrays, save=np.savez):
    file = io.BytesIO()
    save(file, **arrays)
    return file.getvalue()


def zip_of(entries, method=zipfile.ZIP_STORED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of a repeated name
        for name, content in entries:
            archive.writestr(name, content)
    return file.getvalue()


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def with_header(header, data=b""):
    text = (header if isinstance(header, str) else json.dumps(header)).encode()
    return struct.pack("<Q", len(text)) + text + data


def entry(dtype, shape, start, end):
    return {"dtype": dtype, "shape": shape, "data_offsets": [start, end]}


WRITERS = {
    "stored.npz": npz,
    "deflated.npz": lambda arrays: npz(arrays, np.savez_compressed),
    "model.safetensors": lambda arrays: safetensors.numpy.save(arrays, {"format": "np"}),
}


def stored_order(name, content):
    if name.endswith("npz"):
        return np.load(io.BytesIO(content)).files
    header = json.loads(content[8 : 8 + struct.unpack("<Q", content[:8])[0]])
    header.pop("__metadata__", None)
    return sorted(header, key=lambda key: header[key]["data_offsets"])


def counts(arrays, names, prefix=""):
    return "".join(f"{prefix}{name}:{np.count_nonzero(arrays[name] > 0)}\n" for name in names).encode()


class ArchiveCase(Case):
    def each_archive(self, arrays):
        """Writes them in each format, and gives the file's name and its members in order."""
        for name, write in WRITERS.items():
            content = write(arrays)
            self.write(name, content)
            yield name, stored_order(name, content)

    def assert_array(self, saved, expected):
        np.testing.assert_array_equal(np.load(io.BytesIO(saved)), expected, strict=True)


class Reading(ArchiveCase):
    def test_every_member_on_every_kernel(self):
        for name, members in self.each_archive(TENSORS):
            for kernel in KERNELS:
                for running in [["-j", 1], ["-j", 5, "--chunk-size", "20K"]]:
                    with self.subTest(name, kernel=kernel, running=running):
                        job = ["-p", ">0", name, "-k", kernel, *running]
                        self.assertEqual(self.output(*job, "-c"), counts(TENSORS, members))
                        self.output(*job, "-o", "kept/", "--rejects", "rest/")
                        for member, x in TENSORS.items():
                            self.assert_array((self.folder / f"kept/{member}.npy").read_bytes(), x[x > 0])
                            self.assert_array((self.folder / f"rest/{member}.npy").read_bytes(), x[x <= 0])

    def test_a_member_takes_the_options_of_an_npy_file(self):
        x = TENSORS["large"]
        flat, keep = x.ravel(), x.ravel() > 0
        self.write("flags.npy", npy(x > 1))
        cases = [
            ("-p >0 -e index", np.flatnonzero(keep)),
            ("-p >0 -e mask", keep),
            ("-p >0 -e scan", np.cumsum(keep) - keep),
            ("-p >0 -v -t f32", flat[~keep]),
            ("-p >0 -m 7", flat[keep][:7]),
            ("-p >0 --limit 100", flat[:100][keep[:100]]),
            ("-p >0 -s i", np.flatnonzero(keep)),
            ("-p x>prev", flat[1:][flat[1:] > flat[:-1]]),
            ("-p $2>1", x[x[:, 1] > 1]),
            ("--mask flags.npy", x[x > 1]),
        ]
        for name, _ in self.each_archive(TENSORS):
            for options, expected in cases:
                with self.subTest(name, options=options):
                    self.assert_array(self.output(name, "--member", "large", *options.split()), expected)
            summary = self.output(name, "--member", "large", "-e", "summary").split()[-5:-1]
            self.assertEqual(list(map(np.float32, summary)), [x.size, 0, x.min(), x.max()])

    def test_shards_of_a_member(self):
        x = TENSORS["large"]
        for name, _ in self.each_archive(TENSORS):
            job = [name, "--member", "large", "-p", ">0", "--to", "raw", "--shard"]
            if name == "deflated.npz":
                self.refusal(*job, "1/3", status=2, naming=["deflate"])
            else:
                self.assertEqual(b"".join(self.output(*job, f"{k}/3") for k in [1, 2, 3]), x[x > 0].tobytes())

    def test_records_and_fortran_order_in_npz(self):
        records = np.array([(1, 2.5), (-1, 3), (4, 0)], [("id", ">i2"), ("mass", "f8")])
        grid = np.asfortranarray(TENSORS["large"])
        for save in [np.savez, np.savez_compressed]:
            self.write("z", npz({"records": records, "grid": grid}, save))
            self.assert_array(self.output("z", "--member", "records", "-p", "mass > 1"), records[:2])
            self.assert_array(self.output("z", "--member", "grid", "-p", "> 1"), grid[grid > 1])

    def test_safetensors_by_pipe_and_compressed(self):
        content = safetensors.numpy.save(TENSORS)
        members, x = stored_order("", content), TENSORS["large"]
        for stream in [content, gzip.compress(content, 1)]:
            self.assertEqual(self.output("-p", ">0", "-c", stdin=stream), counts(TENSORS, members))
            self.assert_array(self.output("-p", ">0", "--member", "large", "-j", 3, stdin=stream), x[x > 0])
            self.output("-p", ">0", "-m", 1, "-o", "firsts/", stdin=stream)
            for member, array in TENSORS.items():
                self.assert_array((self.folder / f"firsts/{member}.npy").read_bytes(), array[array > 0][:1])
        self.refusal("-c", stdin=npz(SMALL), naming=["stream", "file"])

    def test_bf16_and_complex(self):
        halves = np.array([0x3F80, 0x7FC0, 0xC000], "<u2")
        numbers = np.array([1 + 2j, -3j], "c8")
        header = {"h": entry("BF16", [3], 0, 6), "z": entry("C64", [2], 6, 22)}
        content = with_header(header, halves.tobytes() + numbers.tobytes())
        self.assertEqual(len(safetensors.deserialize(content)), 2)
        self.assertEqual(self.output("--member", "h", "-p", "true", "--to", "text", stdin=content), b"1\nnan\n-2\n")
        finite = self.output("--member", "h", "-p", "isfinite", stdin=content)
        self.assert_array(finite, halves[[0, 2]].view("V2"))
        self.assertEqual(self.output("-t", "bf16", "-p", "< 0", "--to", "text", stdin=finite), b"-2\n")
        self.assert_array(self.output("--member", "z", "-p", "im < 0", stdin=content), numbers[1:])

    def test_the_header_is_no_data_under_a_type(self):
        for name, members in self.each_archive({"w": np.zeros(9, "f4")}):
            self.assertEqual(self.output("-t", "f32", "-p", "abs > 100", "-c", name), b"w:0\n")
            self.refusal("-t", "i16", name, "--member", *members, status=2, naming=["<f4", "--type"])
            stored = (self.folder / name).read_bytes()
            self.assertEqual(self.output("-f", "raw", "-t", "u8", "-p", "true", name), stored)
            self.assertEqual(self.output("--skip-bytes", 1, "-t", "u8", "-p", "true", name), stored[1:])

    def test_numbers_that_start_like_a_header_stay_numbers(self):
        for numbers in [[8, ord("{"), 500], [2, 0x227B], [1 << 40, 0x61227B]]:
            data = np.array(numbers, "<i8").tobytes()
            self.assertEqual(self.output("-t", "i64", stdin=data), data)

    def test_the_name_alone_decides_nothing(self):
        data = np.arange(99, dtype="<f4").tobytes()
        for name, _ in self.each_archive({"w": np.ones(99, "f4")}):
            damaged = bytearray((self.folder / name).read_bytes())
            damaged[0] ^= 0x40
            damaged[8] ^= 0x40
            self.refusal("-t", "u8", "-c", self.write(name, damaged))
            self.assertEqual(self.output("-t", "f32", "-c", self.write(name, data)), b"98\n")

    def test_an_archive_of_one_array_as_input_and_as_mask(self):
        self.write("flags.npz", npz({"keep": np.array([True, False, True])}))
        for name, _ in self.each_archive({"a": SMALL["a"]}):
            self.assert_array(self.output(name, "--mask", "flags.npz"), SMALL["a"][[0, 2]])
            self.assert_array(self.output(name, name, "-p", ">0"), np.array([1, 3, 1, 3], "i4"))


class Members(ArchiveCase):
    def test_names_and_globs(self):
        arrays = {name: np.arange(k + 1) for k, name in enumerate(["a", "a[0]", "a0", "b.w", "b.b"])}
        for name, members in self.each_archive(arrays):

            def count(*patterns, name=name):
                return self.output("-c", name, *(f"--member={pattern}" for pattern in patterns))

            self.assertEqual(count("a[0]"), b"1\n")
            self.assertEqual(count("a[0-9]"), b"a0:2\n")
            self.assertEqual(count("b.*", "a", "b.w"), counts(arrays, [m for m in members if "0" not in m]))
            both = self.output("-c", name, "./" + name, "--member", "b.w")
            self.assertEqual(both, counts(arrays, ["b.w"], f"{name}:") + counts(arrays, ["b.w"], f"./{name}:"))
            self.refusal("-c", name, "--member", "c*", status=2, naming=["'c*'", "b.w", "a[0]"])
            self.refusal(name, status=2, naming=["--member", "b.w"])
            self.refusal(name, "-c", "--shard", "1/2", status=2, naming=["--member"])
        self.refusal("--member", "a", stdin="1", status=2, naming=["text", "--member"])

    def test_members_that_hold_no_numbers_are_passed_over(self):
        others = {"words": np.array(["a"]), "things": np.array([{}]), "days": np.zeros(1, "M8[D]")}
        self.write("z", npz({**others, "n": np.arange(3)}))
        run = self.launch("-c", "z")
        self.assertEqual((run.returncode, run.stdout), (0, b"n:2\n"))
        self.assertEqual(run.stderr.count(b"gcompact: warning: "), len(others))
        self.assertEqual(self.output("-q", "z", "--to", "text"), b"1\n2\n")
        self.refusal("-c", "z", "--member", "words", naming=["z:words"])

    def test_numbers_that_cannot_be_read_fail_the_run(self):
        header = {"odd": entry("F6_E3M2", [2], 0, 2), "n": entry("U8", [3], 2, 5)}
        model = with_header(header, bytes([1, 1, 0, 1, 2]))
        kinds = [np.longdouble, "V2", [("v", "f4"), ("note", "O")]]
        archives = [npz({"odd": np.zeros(2, kind), "n": np.arange(3)}) for kind in kinds]
        for k, content in enumerate([model, gzip.compress(model), *archives]):
            self.write("m", content)
            run = self.launch("-q", "-c", "m")
            self.assertEqual((run.returncode, run.stdout), (1, b"n:2\n"))
            self.assertRegex(run.stderr, rb"\Agcompact: m:odd: [^\n]*\n\Z")
            self.refusal("m", "-o", f"{k}/", naming=["m:odd"])
            self.assertEqual(os.listdir(self.folder / str(k)), ["n.npy"])
            self.refusal("m", status=2, naming=["--member"])
            self.assertEqual(self.output("-c", "m", "--member", "n"), b"2\n")

    def test_a_joined_output_that_cannot_be_made(self):
        array = self.write("a", npy(SMALL["a"]))
        self.refusal(array, array, "-o", "absent/out", naming=["absent/out"])

    def test_entries_that_are_no_arrays(self):
        others = [("words", b"read me"), ("sub/", b""), ("__MACOSX/._n.npy", bytes(30))]
        self.assertEqual(self.output("-c", self.write("z", zip_of([*others, ("n.npy", npy(SMALL["a"]))]))), b"n:3\n")
        for entry_alone in others:
            self.refusal("-c", self.write("z", zip_of([entry_alone])), naming=["no npy", "unzip"])

    def test_zip64_comments_and_what_stands_before(self):
        for save, limit in itertools.product([np.savez, np.savez_compressed], [10, 150, zipfile.ZIP64_LIMIT]):
            with mock.patch("zipfile.ZIP64_LIMIT", limit):
                path = self.write("z", npz(SMALL, save))
                with zipfile.ZipFile(path, "a") as archive:
                    archive.comment = b"c" * 65535
            content = path.read_bytes()
            self.assertEqual(b"PK\6\6" in content, limit < 1000)
            self.assertEqual(self.output("-c", "z"), b"a:3\nbb:4\n")
            self.assertEqual(self.output("-c", "-f", "npz", self.write("z", b"stub" + content)), b"a:3\nbb:4\n")
            self.refusal("-c", self.write("z", content * 2), naming=["zip directory"])

    def test_a_member_need_be_in_only_one_shard(self):
        for name, array in SMALL.items():
            self.write(f"{name}.st", safetensors.numpy.save({name: array}))
        shards = ["a.st", "bb.st"]
        for order in [shards, shards[::-1]]:
            self.assertEqual(self.output("-c", *order, "--member", "a"), b"a.st:a:3\n")
            self.assertEqual(self.output(*order, "--member", "a", "--to", "raw"), SMALL["a"].tobytes())
        self.assertEqual(self.output("-c", *shards, "--member", "a", "--member", "b*"), b"a.st:a:3\nbb.st:bb:4\n")
        self.assertIn(b"(2, 2)", self.output("--info", *shards, "--member", "bb"))
        for job in [["-c", "-o", "out"], ["-o", "out"], ["--info"]]:
            for found in [[], ["--member", "a"]]:
                self.refusal(*job, *shards, *found, "--member", "c", status=2, naming=["'c'", "any of the files"])
                self.assertFalse((self.folder / "out").exists())

    def test_names_stay_text_and_stay_in_the_folder(self):
        names = ["../up", "/root", "..", ".", "a/b", "a%2Fb", "line\nbreak", "\x1b[2J", "%s%n", "é:1", "a\\b"]
        files = [re.sub(r"[/%\0-\x1f]", lambda found: f"%{ord(found[0]):02X}", name) + ".npy" for name in names]
        arrays = {name: np.array([k + 1]) for k, name in enumerate(names)}
        for archive, _ in self.each_archive(arrays):
            before = set(self.folder.rglob("*"))
            target = self.folder / f"{archive}.d/inner"
            self.output(archive, "-o", f"{target}/")
            self.assertEqual(
                set(self.folder.rglob("*")) - before, {target.parent, target, *map(target.joinpath, files)}
            )
            for file, array in zip(files, arrays.values(), strict=True):
                self.assert_array((target / file).read_bytes(), array)
            for shown in [self.output("-c", archive), self.launch("-c", "-p", "$2", archive).stderr]:
                self.assertNotIn(b"\x1b", shown)
                self.assertIn(b"line\\x0abreak:", shown)
                self.assertIn(b"%s%n:", shown)


class Damage(ArchiveCase):
    def outcomes(self, extension, variants):
        """The count lines of each variant, or None for one that is reported. One run reads them all."""
        names = [self.write(f"{k}.{extension}", variant).name for k, variant in enumerate(variants)]
        run = self.launch("-c", "-p", ">0", *names)
        messages = run.stderr.decode(errors="replace").splitlines()
        self.assertEqual(run.returncode, 1)
        for message in messages:
            self.assertRegex(message, rf"^gcompact: (warning: )?\d+\.{extension}:.*(; |passed over)")
        reported = {re.search(r"\d+\.\w+", message)[0] for message in messages}
        lines = [line.split(b":", 1) for line in run.stdout.splitlines(keepends=True)]
        return [None if name in reported else b"".join(b for a, b in lines if a == name.encode()) for name in names]

    def test_cut_at_every_length(self):
        for name, write in WRITERS.items():
            content = write(SMALL)
            cuts = [content[:length] for length in range(len(content))]
            self.assertEqual(self.outcomes(name.split(".")[1], cuts), [None] * len(cuts), name)

    def test_a_pipe_cut_at_every_length_or_too_long(self):
        content = safetensors.numpy.save(SMALL)
        for stream in [content + b"\0", *(content[:length] for length in range(len(content)))]:
            for picked in [[], ["--member", "a"]]:
                message = self.refusal("-f", "safetensors", "-c", *picked, stdin=stream)
                self.assertEqual(message.count("\n"), 1, message)

    def flips(self, content, end):
        return [content[:k] + bytes([content[k] ^ bits]) + content[k + 1 :] for k in range(end) for bits in [1, 0xFF]]

    def test_each_byte_of_an_npz_flipped(self):
        for name in ["stored.npz", "deflated.npz"]:
            content = WRITERS[name](SMALL)
            results = self.outcomes("npz", self.flips(content, len(content)))
            self.assertEqual(set(results), {None, counts(SMALL, SMALL)}, name)

    def test_each_byte_of_a_safetensors_header_flipped(self):
        content = safetensors.numpy.save(SMALL)
        variants = self.flips(content, content.rindex(b"}") + 1)
        results = self.outcomes("safetensors", variants)
        self.assertGreater(results.count(None), len(results) * 0.9)
        for variant, result in zip(variants, results, strict=True):
            if result is not None:
                self.assertEqual(result, counts(safetensors.numpy.load(variant), stored_order("", variant)))

    def test_a_checksum_is_verified_however_the_member_is_read(self):
        for array in [TENSORS["large"], np.asfortranarray(TENSORS["large"])]:
            content = bytearray(npz({"x": array}))
            content[500_000] ^= 1
            self.write("z", content)
            for running in [["-j", 1], ["-j", 7, "--chunk-size", 999]]:
                self.refusal("z", "-o", "kept", *running, naming=["z:x", "checksum"])
                self.assertFalse((self.folder / "kept").exists())

    def test_headers_that_contradict_themselves(self):
        one = entry("U8", [2], 0, 2)
        cases = [
            ({"a": one, "b": entry("U8", [2], 1, 3)}, 3, "overlaps"),
            ({"a": entry("U8", [2], 1, 3)}, 3, "gap"),
            ({"a": entry("F32", [2], 0, 2)}, 2, "doesn't fit"),
            ({"a": entry("F32", [1 << 62, 1 << 62], 0, 0)}, 0, "impossible"),
            ({"a": entry("U8", [-1], 0, 0)}, 0, "impossible"),
            ({"a": entry("U8", [1 << 60], 0, 1 << 60)}, 2, "ends after"),
            ({"a": entry("U8", [2], 2, 0)}, 2, "data_offsets"),
            ({"a": 5}, 0, "dtype"),
            (f'{{"a": {json.dumps(one)}, "a": {json.dumps(one)}}}', 2, "duplicate"),
            ('{"a": ' + "[" * 100_000, 0, "malformed"),
        ]
        for header, size, words in cases:
            self.refusal("-c", self.write("m", with_header(header, bytes(size))), naming=[words])
        twice = zip_of([("a.npy", npy(SMALL["a"]))] * 2)
        self.refusal("-c", self.write("z", twice), naming=["two members"])
        self.refusal("-c", self.write("z", zip_of([("a.npy", b"1")], zipfile.ZIP_BZIP2)), naming=["unzip"])
        self.refusal("-c", self.write("m.safetensors", "version https://git-lfs.github"), naming=["git lfs pull"])


class Limits(LimitCase):
    def test_a_safetensors_header(self):
        start = struct.pack("<Q", 100_000_001) + b'{"a'
        self.refused("-c", stdin=start, limit="100 MB")
        within = struct.pack("<Q", 100_000_000) + b'{"a'
        self.refusal("-c", self.write("m", within), naming=["ends within"], **capped(48))
        self.refusal("-c", stdin=within, naming=["ends within"], **capped(48))

    @unittest.skipIf(os.environ.get("SANITIZED"), "a sanitizer's memmem checks all of the header at each call")
    def test_members(self):
        tensor = json.dumps(entry("U8", [0], 0, 0), separators=",:")
        self.write("m", with_header("{" + ",".join(f'"{k}":{tensor}' for k in range(1_000_001)) + "}"))
        self.refused("-c", "m", limit="million", memory=128)

    def test_a_member_far_larger_than_memory_allows(self):
        self.write("z", npz({"x": np.ones(200 << 20, "u1")}, np.savez_compressed))
        self.works("-c", "z", expected=b"x:%d\n" % (200 << 20))
