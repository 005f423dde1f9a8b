"""npz and safetensors as outputs, read back by NumPy, zipfile and the safetensors package."""

import gzip
import io
import json
import resource
import struct
import zipfile

import numpy as np
import safetensors
import safetensors.numpy
from support import ROOT, Case

ROWS = 20_000
RANDOM = np.random.default_rng(8)
COLUMNS = {
    "label": RANDOM.integers(0, 9, ROWS).astype("u1"),
    'é "m"\\/\n': RANDOM.standard_normal((ROWS, 2, 3)).astype("f4"),
    "half": RANDOM.standard_normal(ROWS).astype("f2"),
    "flag": RANDOM.random((ROWS, 1)) < 0.5,
}
KEEPS = COLUMNS["label"] > 3
SCALAR = {"version": np.array(3)}
METADATA = {"note": 'é "q"\n'}


def rows(keeps):
    return {name: array[keeps] for name, array in COLUMNS.items()}


class Archives(Case):
    def save(self, name, arrays, compressed=False):
        if "safetensors" in name:
            return self.write(name, safetensors.numpy.save(arrays, METADATA))
        (np.savez_compressed if compressed else np.savez)(self.folder / name, **arrays)
        return self.folder / name

    def assert_holds(self, name, wanted):
        content = (self.folder / name).read_bytes()
        if content.startswith(b"PK"):
            self.assertIsNone(zipfile.ZipFile(io.BytesIO(content)).testzip())
            found = dict(np.load(io.BytesIO(content), allow_pickle=True))
        else:
            found = safetensors.numpy.load(content)
            size = struct.unpack_from("<Q", content)[0]
            for key, array in found.items():
                start = 8 + size + json.loads(content[8 : 8 + size])[key]["data_offsets"][0]
                self.assertEqual(start % array.itemsize, 0, "a tensor is not aligned")
        self.assertCountEqual(found, wanted)
        for key, array in wanted.items():
            np.testing.assert_array_equal(found[key], array, strict=True)

    def test_a_member_is_the_npy_file_of_any_input(self):
        self.write("table.csv", "a,b\n1,2\n3,4\n5,6\n")
        for path in [
            "table.csv",
            *(ROOT / "data" / name for name in ["emb.npy", "splats.ply", "take.wav", "tile.las"]),
        ]:
            for options in [[], ["--rows"], ["-s", "coords,$1"], ["-e", "mask"], ["-e", "index"], ["-m", 0]]:
                job = ["-p", "i % 3 > 0", path, *options, "--chunk-size=99", "--to"]
                with zipfile.ZipFile(io.BytesIO(self.output(*job, "npz"))) as archive:
                    self.assertEqual(list(map(archive.read, archive.namelist())), [self.output(*job, "npy")], job)

    def test_together_between_all_formats(self):
        for source, compressed in [("a.npz", False), ("a.npz", True), ("a.safetensors", False)]:
            self.save(source, SCALAR | COLUMNS, compressed)
            job = ["--together", "-p", "label > 3", source]
            for target in ["npz", "safetensors"]:
                with self.subTest(source, compressed=compressed, target=target):
                    self.output(*job, "-o", f"k.{target}", "--rejects", f"r.{target}")
                    self.assert_holds(f"k.{target}", SCALAR | rows(KEEPS))
                    self.assert_holds(f"r.{target}", SCALAR | rows(~KEEPS))
                    piped = self.output(*job, "--to", target, "-j3", "--chunk-size=3K")
                    self.assertTrue(piped == (self.folder / f"k.{target}").read_bytes())
            with zipfile.ZipFile(self.folder / "k.npz") as archive:
                self.assertEqual({entry.compress_type for entry in archive.infolist()}, {8 if compressed else 0})
            self.assertEqual(self.output("--together", "-p", "label > 3", "-c", "k.npz"), b"%d\n" % KEEPS.sum())
            self.output(*job, "-o", "d/")
            self.assertEqual(np.load(self.folder / "d/version.npy").shape, ())
            np.testing.assert_array_equal(np.load(self.folder / "d/half.npy"), COLUMNS["half"][KEEPS])

    def test_each_array_on_its_own(self):
        np.save(self.folder / "b.npy", np.arange(-3, 3, dtype="i2"))
        self.write("c.txt.gz", gzip.compress(b"1 -2 3\n"))
        arrays = COLUMNS | {"b": np.arange(-3, 3, dtype="i2"), "c": np.array([1.0, -2, 3])}
        for source in ["a.npz", "a.safetensors"]:
            self.save(source, COLUMNS, compressed=True)
            for target in ["k.npz", "k.safetensors"]:
                job = ["-p", "> 0", source, "b.npy", "c.txt.gz", "-o", target]
                self.output(*job, "--rejects", "r")
                self.assert_holds(target, {name: array[array > 0] for name, array in arrays.items()})
                self.assert_holds("r", {name: array[~(array > 0)] for name, array in arrays.items()})
                self.output(*job, "-e", "index", "-v", "-m", "2", "--limit", "9")
                self.assert_holds(target, {name: np.flatnonzero(a.flat[:9] <= 0)[:2] for name, a in arrays.items()})
        self.output("-p", "> 0", "a.npz", "b.npy", "--to", "safetensors", "-o", "d/")
        self.assert_holds("d/a.safetensors", {name: array[array > 0] for name, array in COLUMNS.items()})
        self.assert_holds("d/b.safetensors", {"b": np.array([1, 2], "i2")})

    def test_select_mask_and_shard(self):
        grid = np.arange(12, dtype=">i4").reshape(4, 3)
        np.save(self.folder / "g.npy", grid)
        np.save(self.folder / "m.npy", [1, 0, 0, 1])
        for options, wanted in [
            ("-s $2", grid[:, 1]),
            ("--mask m.npy", grid[::3]),
            ("--rows -p true --shard 2/2", grid[2:]),
        ]:
            self.output("g.npy", *options.split(), "-o", "k.npz")
            self.assert_holds("k.npz", {"g": wanted})
            self.output("g.npy", *options.split(), "-o", "k.safetensors")
            self.assert_holds("k.safetensors", {"g": wanted.astype("<i4")})
        waves = (grid + 1j).astype("c8")
        self.output("-t", "c64", "-p", "re > 0", "-o", "k.safetensors", stdin=waves.tobytes())
        self.assert_holds("k.safetensors", {"stdin": waves.ravel()[1:]})

    def test_the_rest_of_an_npz_is_copied(self):
        rest = {"text": np.array(["a", "b"]), "settings": np.array({"k": 1}), "other": np.arange(3)}
        path = self.save("a.npz", COLUMNS | rest, compressed=True)
        with zipfile.ZipFile(path, "a") as archive:
            archive.writestr("notes/read.me", "hello")
            archive.comment = b"a comment"
            names = archive.namelist()
        self.output("--together", "--member=[lhfé]*", "-p", "label > 3", "a.npz", "-o", "a.npz")
        self.assert_holds("a.npz", rows(KEEPS) | rest | {"notes/read.me": np.array(b"hello")})
        self.output("--member=[ost]*", "-p", "> 0", "a.npz", "-o", "a.npz")
        self.assert_holds("a.npz", rows(KEEPS) | rest | {"other": np.arange(1, 3), "notes/read.me": np.array(b"hello")})
        with zipfile.ZipFile(path) as archive:
            self.assertEqual((archive.namelist(), archive.comment), (names, b"a comment"))

    def test_the_rest_of_a_safetensors_is_copied(self):
        content = self.save("a.safetensors", COLUMNS).read_bytes()
        wanted = COLUMNS | {"label": COLUMNS["label"][KEEPS]}
        job = ["--member=label", "-p", "> 3"]
        self.output(*job, "-o", "k.safetensors", stdin=gzip.compress(content))
        self.output(*job, "a.safetensors", "-o", "a.safetensors")
        for name in ["k.safetensors", "a.safetensors"]:
            self.assert_holds(name, wanted)
            with safetensors.safe_open(self.folder / name, "numpy") as file:
                self.assertEqual(file.metadata(), METADATA)
        self.write("piped", self.output("--together", "-p", "label > 3", stdin=content))
        self.assert_holds("piped", rows(KEEPS))

    def test_refusals_change_nothing(self):
        self.save("a.npz", COLUMNS)
        self.save("s.npz", {"n": np.arange(2), "text": np.array(["a", "b"])})
        self.save("o.npz", {"n": np.arange(2), "things": np.array([{}, {}])})
        self.save("meta.npz", {"__metadata__": np.arange(2)})
        self.write("other.safetensors", safetensors.numpy.save({"n": np.arange(2)}, {"a": "b"}))
        model = self.save("a.safetensors", COLUMNS).read_bytes()
        self.write("cut.safetensors.gz", gzip.compress(model)[:-8] + bytes(8))
        spoilt = bytearray((self.folder / "a.npz").read_bytes())
        spoilt[ROWS * 2] ^= 1
        self.write("bad.npz", spoilt)
        before = {path: path.read_bytes() for path in self.folder.iterdir()}
        for arguments, status, words in [
            ("a.npz -o a.npz", 2, "its shape"),
            ("a.npz --member label -e index -o a.npz", 2, "its values"),
            ("a.npz --member label --to safetensors -o a.npz", 2, "other contents"),
            ("a.npz --together --limit 5 -o a.npz", 2, "--limit"),
            ("a.npz s.npz -o s.npz", 2, "replace"),
            ("a.npz a.npz -o k.npz", 2, "'label'"),
            ("a.npz -o k.npz --rejects r.npy", 2, "--rejects"),
            ("a.npz -H -o k.npz", 2, "text"),
            ("a.npz -c --rejects r.npz", 2, "--rejects"),
            ("a.npz -o k.npz --rejects k.npz", 2, "one file"),
            ("a.npz --shard 1/2 -o k.npz", 2, "--member"),
            ("a.npz --together --member label -o k.npz", 2, "out of step"),
            ("o.npz --together --member n -o k.npz", 2, "things"),
            ("o.npz --together -o k.npz", 1, "things"),
            ("s.npz -o k.safetensors", 1, "text"),
            ("meta.npz -o k.safetensors", 1, "__metadata__"),
            ("a.safetensors other.safetensors -o k.safetensors", 1, "metadata"),
            ("cut.safetensors.gz -m 1 -o k.npz", 1, "checksum"),
            ("cut.safetensors.gz --together -m 1 -o k.npz", 1, "checksum"),
            ("bad.npz --together -m 1 -o k.npz", 1, "checksum"),
            ("bad.npz --together -c", 1, "checksum"),
            ("bad.npz --member label -o k.npz", 1, "checksum"),
        ]:
            self.refusal("-p", "true", *arguments.split(), status=status, naming=[words])

        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (ROWS * 25, ROWS * 25))

        for name in ["a.npz", "a.safetensors"]:
            self.refusal("--together", "-p", "true", name, "-o", name, preexec_fn=limit, naming=["room"])
        self.assertEqual({path: path.read_bytes() for path in self.folder.iterdir()}, before)

    def test_zip64_for_many_members(self):
        count = 2**16
        saved = io.BytesIO()
        np.save(saved, np.arange(-1, 2))
        with zipfile.ZipFile(self.folder / "a.npz", "w") as archive:
            for k in range(count):
                archive.writestr(f"{k}.npy", saved.getvalue())
        self.output("--member=7", "-p", "> 0", "a.npz", "-o", "k.npz")
        self.assertIn(b"PK\6\6", (self.folder / "k.npz").read_bytes()[-100:])
        with np.load(self.folder / "k.npz") as found:
            self.assertEqual(
                (len(found), found["7"].tolist(), found[str(count - 1)].tolist()), (count, [1], [-1, 0, 1])
            )
