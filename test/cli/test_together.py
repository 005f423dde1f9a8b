"""--together, against NumPy and the csv module."""

import csv
import gzip
import io
import itertools
import os
import resource
import shutil

import numpy as np
from support import KERNELS, Case

ROWS = 700
RANDOM = np.random.default_rng(5)
EMB = RANDOM.standard_normal((ROWS, 2, 3)).astype("f4")
LABEL = RANDOM.integers(0, 9, ROWS).astype(">i2")
TAG = np.array([f"t{k}" for k in range(ROWS)])
POINT = np.rec.fromarrays([RANDOM.standard_normal(ROWS), np.arange(ROWS)], "f8,u2")
IDS = np.array([["\n", f'#"{k}\r\n', f"{'id' * (k % 50)}\n"][k % 3] for k in range(ROWS)])
META = np.array([[str(2000 + k % 25), ["a, b", 'two\n"lines"', "", "#c"][k % 4]] for k in range(ROWS)])
YEAR = META[:, 0].astype(int)
ARRAYS = {"emb.npy": EMB, "label.npy": LABEL, "tag.npy": TAG, "point.npy": POINT}
NAMES = ["label.npy", "emb.npy", "ids.txt", "meta.csv", "tag.npy", "point.npy"]
POSITIONS = np.arange(ROWS)


class Together(Case):
    def setUp(self):
        super().setUp()
        for name, array in ARRAYS.items():
            np.save(self.folder / name, array)
        self.write("ids.txt", "".join(IDS))
        with open(self.folder / "meta.csv", "w", newline="") as file:
            csv.writer(file).writerows([["year", "note"], *META])

    def read(self, name):
        return (self.folder / name).read_bytes()

    def assert_rows(self, folder, rows, names=NAMES):
        self.assertCountEqual(os.listdir(self.folder / folder), names)
        for name in names:
            content = self.read(f"{folder}/{name}")
            if name == "ids.txt":
                self.assertEqual(content.decode(), "".join(IDS[rows]))
            elif name == "meta.csv":
                found = list(csv.reader(io.StringIO(content.decode(), newline="")))
                self.assertEqual(found, [["year", "note"], *META[rows].tolist()])
            else:
                np.testing.assert_array_equal(np.load(io.BytesIO(content)), ARRAYS[name][rows], strict=True)

    def test_options_crossed(self):
        flags = POSITIONS % 3 > 0
        np.save(self.folder / "flags.npy", flags)
        tests = {
            "label > 3 and emb[4] < 1": (LABEL > 3) & (EMB[:, 1, 1] < 1),
            "label > prev(label) or prev(point.f0) > 1": np.r_[False, (LABEL[1:] > LABEL[:-1]) | (POINT.f0[:-1] > 1)],
            "i % 5 == 0 or all(emb[:2] > 0)": (POSITIONS % 5 == 0) | (EMB[:, 0, :2] > 0).all(1),
        }
        ways = itertools.cycle([[], ["-j3", "--chunk-size=1"], ["-j2", "--chunk-size=700"], ["-j1", "--chunk-size=5K"]])
        kernels = itertools.cycle(KERNELS)
        options = ["", "-v", "-m 40", "--limit 333", "--mask flags.npy", "--mask flags.npy -v -m 99"]
        for (test, passes), option, first in itertools.product(tests.items(), options, [0, 2, 3]):
            arguments = ["-p", test, *option.split(), *next(ways), "-k", next(kernels), *NAMES[first:], *NAMES[:first]]
            with self.subTest(arguments):
                keeps = (passes & flags if "--mask" in option else passes) != ("-v" in option)
                if "-m " in option:
                    keeps = keeps[: np.flatnonzero(keeps)[int(option.split()[-1]) - 1] + 1]
                keeps = keeps[: 333 if "--limit" in option else None]
                self.output("--together", *arguments, "-o", "k/", "--rejects", "r/")
                self.assert_rows("k", np.flatnonzero(keeps))
                self.assert_rows("r", np.flatnonzero(~keeps))

    def test_the_first_may_be_tested_text(self):
        names = ["meta.csv", "emb.npy", "ids.txt"]
        test = 'meta.year > 2010 and meta.note != "a, b" and max(emb) > 1 and sum($0[2:8]) > prev(emb[0])'
        sums = EMB.sum((1, 2), "f8") > np.r_[np.nan, EMB[:-1, 0, 0]]
        keeps = (YEAR > 2010) & (META[:, 1] != "a, b") & (EMB.max((1, 2)) > 1) & sums
        for size in ["1", "300", "1M"]:
            self.output("--together", "-p", test, *names, "-o", "k/", "-j3", "--chunk-size", size)
            self.assert_rows("k", keeps, names)

    def test_a_list_or_a_matrix_in_text_goes_by_its_name_and_has_no_header(self):
        cities = np.array(["York\n", "New York\n", "Oslo, Norway\n", "New\n"] * (ROWS // 4))
        self.write("city.txt", "".join(cities))
        self.write("wanted", "York\nNew York\n")
        np.savetxt(self.folder / "m.txt", EMB[:, 0], header="a comment")
        for test, name, keeps in [
            ("city in @wanted", "city.txt", POSITIONS % 4 < 2),
            ('endswith(city, "way") and label > 3', "city.txt", (POSITIONS % 4 == 2) & (LABEL > 3)),
            ("max(m) > 1 or m[-1] < 0", "m.txt", (EMB[:, 0].max(1) > 1) | (EMB[:, 0, 2] < 0)),
        ]:
            self.output("--together", "-p", test, name, "label.npy", "-o", "k/")
            np.testing.assert_array_equal(np.load(self.folder / "k/label.npy"), LABEL[keeps], test)
        self.assertEqual(self.read("k/city.txt").decode(), "".join(cities[(POSITIONS % 4 == 2) & (LABEL > 3)]))

    def test_a_row_of_one_item_is_a_number_and_a_vector(self):
        np.save(self.folder / "one.npy", LABEL[:, None])
        for test in ["one > 3", "one[0] > 3", "max(one) > 3"]:
            self.assertEqual(int(self.output("--together", "-p", test, "one.npy", "ids.txt", "-c")), (LABEL > 3).sum())

    def test_one_result(self):
        keeps = LABEL > 3
        job = ["--together", "-p", "label > 3", *NAMES]
        self.assertEqual(int(self.output(*job, "-c", "--rejects", "r/")), keeps.sum())
        self.assert_rows("r", ~keeps)
        for emit, wanted in [("index", np.flatnonzero(keeps)), ("mask", keeps), ("scan", keeps.cumsum() - keeps)]:
            np.testing.assert_array_equal(np.load(io.BytesIO(self.output(*job, "-e", emit))), wanted, strict=True)
            self.output(*job, "-e", emit, "-o", "k.npz")
            np.testing.assert_array_equal(np.load(self.folder / "k.npz")[emit], wanted, strict=True)
        text = self.output("--together", "-p", "label > 3", "meta.csv", "label.npy", "-e", "index")
        self.assertEqual(list(map(int, text.split())), np.flatnonzero(keeps).tolist())

    def test_the_rate_is_of_all_the_inputs(self):
        run = self.launch("--together", "-p", "label", "label.npy", "emb.npy", "ids.txt", "-c", "--stats")
        self.assertIn(f"{(LABEL.nbytes + EMB.nbytes + len(''.join(IDS))) / 1024:.1f} KiB", run.stderr.decode())

    def test_shards_add_up(self):
        keeps = np.r_[False, LABEL[1:] > LABEL[:-1]] & (POSITIONS % 7 > 0)
        for names in [["emb.npy", "label.npy", "ids.txt", "meta.csv"], ["ids.txt", "label.npy", "emb.npy"]]:
            for part in "123":
                test = "label > prev(label) and i % 7 > 0"
                self.output("--together", "-p", test, *names, "--shard", f"{part}/3", "-o", f"{part}/")
            self.assertEqual(b"".join(self.read(f"{part}/ids.txt") for part in "123").decode(), "".join(IDS[keeps]))
            np.testing.assert_array_equal(
                np.vstack([np.load(self.folder / part / "emb.npy") for part in "123"]), EMB[keeps]
            )

    def test_raw_compressed_and_piped_inputs(self):
        keeps = (LABEL > 3) & (EMB[:, 0, 0] > 0)
        self.write("0.bin.gz", gzip.compress(EMB.tobytes()))
        self.write("0.jsonl", "".join(IDS))
        np.save(self.folder / "f.npy", np.asfortranarray(EMB))
        job = ["--together", "--names=e,j,l,f", "-t", "f32[6]", "-t", "i16be", "-p", "l > 3 and e[0] > 0"]
        self.output(*job, "0.bin.gz", "0.jsonl", "-", "f.npy", "-o", "k/", "--chunk-size=999", stdin=LABEL.tobytes())
        self.assertEqual(gzip.decompress(self.read("k/0.bin.gz")), EMB[keeps].tobytes())
        self.assertEqual(self.read("k/0.jsonl").decode(), "".join(IDS[keeps]))
        self.assertEqual(self.read("k/l.raw"), LABEL[keeps].tobytes())
        np.testing.assert_array_equal(np.load(self.folder / "k/f.npy"), EMB[keeps])

    def test_rows_of_carried_text(self):
        np.save(self.folder / "n.npy", [0, 1, 1])
        for name, content, options, wanted in [
            (
                "t.csv",
                "\ufeff# note\n\na;b\r\n1;2\r\n\r\n# aside\n#3;4\r\n5;6",
                [],
                "\ufeff# note\n\na;b\r\n#3;4\r\n5;6\n",
            ),
            ("t.csv", "1,2\n3,4\n5,6\n", ["--no-header"], "3,4\n5,6\n"),
            ("t.csv", "sep=|\na|b\n1|2\n\n3|4\n5|6\n", [], "sep=|\na|b\n3|4\n5|6\n"),
            ("t.csv", "name\na\n\nc\n", [], "name\n\nc\n"),
            ("t.tsv", 'a\tb\nm\ts\n1\t5"\n"2\t\n3\t\n', ["--header-lines=2", "--quote="], 'a\tb\nm\ts\n"2\t\n3\t\n'),
            ("t.txt", "id\na\rb\rc", ["--header"], "id\nb\rc\n"),
        ]:
            self.write(name, content)
            for names, size in itertools.product([["n.npy", name], [name, "n.npy"]], ["1", "1M"]):
                self.output("--together", "-p", "n", *names, *options, "-o", "k/", "--chunk-size", size)
                self.assertEqual(self.read(f"k/{name}").decode(), wanted)
        self.write("t.csv", 'a,b\n1,"2\n3,4\n5,6\n')
        self.refusal("--together", "-p", "n", "n.npy", "t.csv", "-c", naming=["t.csv: byte 4", "--quote"])

    def test_unequal_counts_change_nothing(self):
        self.output("--together", "-p", "true", "label.npy", "-o", "k/")
        for rows, suffix in itertools.product([0, ROWS - 1, ROWS + 1], ["txt", "npy", "npy.gz", "bin", "bin.gz"]):
            saved = io.BytesIO()
            np.save(saved, np.zeros(rows))
            content = {"txt": b"a\n" * rows, "npy": saved.getvalue(), "bin": bytes(rows)}[suffix[:3]]
            name = self.write(f"other.{suffix}", gzip.compress(content) if "gz" in suffix else content).name
            for names in [["label.npy", name], [name, "label.npy"]]:
                types = ["-t", "u8"] if "bin" in suffix else []
                self.refusal("--together", "-p", "label > 3", *types, *names, "-o", "k/", naming=[*names, "row"])
                self.assert_rows("k", POSITIONS, ["label.npy"])

    def test_a_bad_checksum_or_a_full_disk_changes_nothing(self):
        self.output("--together", "-p", "true", *NAMES, "-o", "k/")
        packed = bytearray(gzip.compress(b"a\n" * ROWS))
        packed[-8] ^= 1
        self.write("bad.txt.gz", packed)
        for options in [[], ["-m1"], ["--limit=5"]]:
            self.refusal(
                "--together", "-p", "label > 3", "label.npy", "bad.txt.gz", "-o", "k/", *options, naming=["checksum"]
            )

        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

        self.refusal("--together", "-p", "label > 3", *NAMES, "-o", "k/", preexec_fn=limit, naming=["make room"])
        self.assert_rows("k", POSITIONS)

    def test_in_place(self):
        for options, loss in [(["--limit=5"], "--limit"), (["--shard=1/2"], "other parts")]:
            self.refusal("--together", "-p", "label > 3", *NAMES, "-o", ".", *options, status=2, naming=[loss])
        self.refusal("--together", "-p", "label", *NAMES, "-e", "index", "-o", "emb.npy", status=2, naming=["replace"])
        self.refusal("--together", "-p", "label", *NAMES[:2], "--to=npz", "-o", "emb.npy", status=2, naming=["replace"])
        (self.folder / "k").mkdir()
        (self.folder / "k/label.npy").symlink_to("../emb.npy")
        self.refusal("--together", "-p", "label", *NAMES, "-o", "k/", status=2, naming=["replace", "emb.npy"])
        shutil.rmtree(self.folder / "k")
        self.assert_rows(".", POSITIONS)
        self.output("--together", "-p", "label > 3", *NAMES, "-o", ".")
        self.assert_rows(".", LABEL > 3)

    def test_new_files_are_as_private_as_their_inputs(self):
        (self.folder / "emb.npy").chmod(0o600)
        for output in ["k/", "k.npz"]:
            self.output("--together", "-p", "label", "label.npy", "emb.npy", "-o", output, umask=0o022)
        modes = [(self.folder / name).stat().st_mode & 0o777 for name in ["k/label.npy", "k/emb.npy", "k.npz"]]
        self.assertEqual(modes, [0o644, 0o600, 0o600])

    def test_the_option_is_named_where_it_was_forgotten(self):
        np.savez(self.folder / "z.npz", emb=EMB, label=LABEL)
        for inputs in [["label.npy"], ["label.npy", "emb.npy"], ["z.npz"]]:
            self.assertIn(b"--together", self.launch("-p", "label > 3", *inputs, "-o", "k/").stderr)
            self.assertNotIn(b"--together", self.launch("-p", "labels > 3", *inputs, "-o", "k/").stderr)

    def test_refusals(self):
        np.savez(self.folder / "z.npz", a=LABEL)
        np.save(self.folder / "one.npy", 1)
        np.save(self.folder / "objects.npy", LABEL.astype(object))
        self.write("raw.bin", bytes(ROWS))
        for arguments, status, words in [
            ("emb.npy -s x -o k/", 2, "--select"),
            ("emb.npy -e summary", 2, "--emit summary"),
            ("emb.npy --explain", 2, "--explain"),
            ("emb.npy -H -c", 2, "--with-name"),
            ("emb.npy --info", 2, "--info"),
            ("--bench", 2, "--bench"),
            ("emb.npy", 2, "--output DIR/"),
            ("emb.npy -o k.npy", 2, "--output DIR/"),
            ("emb.npy -c --rejects r.npy", 2, "--rejects DIR/"),
            ("emb.npy -c -o k/", 2, "one result"),
            ("emb.npy --to npz -o k/", 2, "one archive"),
            ("emb.npy -o k/ --rejects k/", 2, "one file"),
            ("emb.npy --names label -c", 2, "--names"),
            ("label.npy -c", 2, "--names"),
            ("emb.npy -t f32 -c", 2, "--type"),
            ("raw.bin -c", 1, "--type"),
            ("z.npz -c", 2, "one archive"),
            ("one.npy -c", 1, "no axes"),
            ("objects.npy -c", 1, "objects"),
            ("meta.csv -p meta.year>0 -c", 2, "first"),
            ("meta.csv -p year>0 -c", 2, "meta.NAME"),
            ("tag.npy -p tag>0 -c", 2, "tag"),
            ("ids.txt -o k.npz", 1, "ids.txt"),
        ]:
            self.refusal("--together", "-p", "label", "label.npy", *arguments.split(), status=status, naming=[words])
        for test in ['label == "a"', "text(meta.note) == text(label)"]:
            self.refusal(
                "--together", "-p", f"meta.year and {test}", "meta.csv", "label.npy", "-c", status=2, naming=["label"]
            )


class Axes(Case):
    def test_rows_and_masks_with_fewer_axes(self):
        array = RANDOM.standard_normal((5, 4, 3, 2))
        for order, axes in itertools.product("CF", [1, 2, 3, 4]):
            np.save(self.folder / "a.npy", np.asarray(array, order=order))
            mask = RANDOM.random(array.shape[:axes]) < 0.5
            np.save(self.folder / "m.npy", mask)
            self.output("--mask", "m.npy", "a.npy", "-o", "k.npy", "--rejects", "r.npy", "--chunk-size=100", "-j2")
            np.testing.assert_array_equal(np.load(self.folder / "k.npy"), array[mask], strict=True)
            np.testing.assert_array_equal(np.load(self.folder / "r.npy"), array[~mask], strict=True)
            self.output("--rows", "-p", "$24 > 0", "a.npy", "-o", "k.npy")
            np.testing.assert_array_equal(np.load(self.folder / "k.npy"), array[array[:, 3, 2, 1] > 0], strict=True)
        mask = RANDOM.random((5, 4)) < 0.7
        np.save(self.folder / "m.npy", mask)
        self.output("--mask", "m.npy", "-p", "max > 1", "a.npy", "-o", "k.npy")
        np.testing.assert_array_equal(
            np.load(self.folder / "k.npy"), array[mask & (array.max((2, 3)) > 1)], strict=True
        )
        self.refusal("--mask", "m.npy", "a.npy", "-o", "a.npy", status=2, naming=["its shape"])
