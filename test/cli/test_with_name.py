"""--with-name: any arrays in one text, against NumPy and Python's csv."""

import csv
import gzip
import io

import numpy as np
import safetensors.numpy
from support import KERNELS, Case
from test_archives import entry, npy, npz, with_header

RANDOM = np.random.default_rng(6)
# In the order in which safetensors stores them.
TENSORS = {
    "scale": np.array(5, "i8"),
    "none": np.zeros((0, 2), "i4"),
    "weight": RANDOM.integers(-9, 9, (40, 3, 5)).astype("i2"),
    "bias": RANDOM.integers(0, 9, 70).astype("u1"),
}
HEADING = "name\tfield\tcount\tnan\tmin\tmax\tmean\n"


def lines(rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows).encode()


def places(choose, prefix=""):
    return lines([prefix + name, *at, array[tuple(at)]] for name, array in TENSORS.items() for at in choose(array))


def above_two(array):
    return np.argwhere(array > 2)


class WithName(Case):
    def setUp(self):
        super().setUp()
        self.model = self.write("m", safetensors.numpy.save(TENSORS)).read_bytes()
        self.hunt = ["-H", "-p", "> 2", "-s", "coords,x"]

    def test_members_and_files_of_any_type_and_shape(self):
        for kernel in KERNELS:
            for threads, chunk in (1, "1M"), (3, 20):
                found = self.output(*self.hunt, "m", "-k", kernel, "-j", threads, "--chunk-size", chunk)
                self.assertEqual(found, places(above_two))
        self.write("z", npz({name: np.array(array, order="F") for name, array in TENSORS.items()}))
        self.write("t", "1\n7\n")
        self.write("blank", "")
        expected = places(above_two, "m:") + places(above_two, "z:") + b"t\t1\t7\n"
        self.assertEqual(self.output(*self.hunt, "blank", "m", "z", "t"), expected)
        self.assertEqual(self.output("-H", "-s", "coords", "--member", "scale", "m"), b"scale\n")

    def test_streams_and_compression(self):
        packed = gzip.compress(self.model)
        for content in self.model, packed:
            self.assertEqual(self.output(*self.hunt, stdin=content), places(above_two))
            self.output(*self.hunt, "-o", "out.gz", stdin=content)
            self.assertEqual(gzip.decompress((self.folder / "out.gz").read_bytes()), places(above_two))
        self.write("bad.gz", packed[:-8] + bytes(4) + packed[-4:])
        self.refusal(*self.hunt, "bad.gz", "--member", "[sw]*", "-o", "never", naming=["bad.gz"])
        self.assertFalse((self.folder / "never").exists())

    def test_each_array_has_its_own_limits_and_rejects(self):
        others = places(lambda array: np.argwhere(array <= 2))
        self.assertEqual(self.output(*self.hunt, "m", "-v"), others)
        self.assertEqual(self.output(*self.hunt, "m", "--rejects", "rest"), places(above_two))
        self.assertEqual((self.folder / "rest").read_bytes(), others)
        self.assertEqual(self.output(*self.hunt, "m", "-m", 3), places(lambda array: above_two(array)[:3]))
        first = places(lambda array: above_two(array)[: np.count_nonzero(array.flat[:9] > 2)])
        self.assertEqual(self.output(*self.hunt, "m", "--limit", 9), first)

    def test_masks_shards_and_rows_of_one_array(self):
        bias, one = TENSORS["bias"], ["-H", "m", "--member", "bias"]
        self.write("mask", npy(bias > 4))
        self.assertEqual(self.output(*one, "--mask", "mask"), lines(["bias", x] for x in bias[bias > 4]))
        parts = [self.output(*one, "-s", "i", "--header", "--shard", f"{k}/3") for k in (1, 2, 3)]
        self.assertEqual(b"".join(parts), lines([["name", "i"], *(["bias", k] for k in range(70))]))
        self.write("a", npy([[1, 2], [3, 4]]))
        self.assertEqual(self.output("-H", "-p", "$2 > 2", "a", "a"), b"a\t3\t4\n" * 2)
        for option in ["--mask", "mask"], ["--shard", "1/2"]:
            self.refusal("-H", "m", *option, status=2, naming=["--member"])

    def test_all_that_can_be_emitted(self):
        results = {"index": np.flatnonzero, "mask": lambda m: m.astype(int), "scan": lambda m: np.cumsum(m) - m}
        for emit, result in results.items():
            expected = lines([name, k] for name, array in TENSORS.items() for k in result(np.ravel(array > 2)))
            self.assertEqual(self.output("-H", "-p", "> 2", "-e", emit, "m"), expected)
        self.assertEqual(self.output("-H", "-c", "m"), self.output("-c", "m"))
        self.assertEqual(self.output("-H", "-c", "m", "--member", "scale"), b"scale:1\n")
        heading, *rows = self.output("-H", "-e", "summary", "m").decode().splitlines(keepends=True)
        self.assertEqual(heading, HEADING)
        for way in ["m", "-j", 4], ["m", "--rejects", "rest"], ["m", "--rejects", "rests/"], []:
            found = self.output("-H", "-e", "summary", *way, stdin=gzip.compress(self.model))
            self.assertEqual(found.decode(), heading + "".join(rows))
        for row, (name, a) in zip(rows, TENSORS.items(), strict=True):
            self.assertEqual(row.split()[:2], [name, "x"])
            figures = [a.min(), a.max(), a.mean()] if a.size else [np.nan] * 3
            np.testing.assert_array_equal(np.array(row.split()[2:], float), [a.size, 0, *figures])
        self.assertEqual(self.output("-H", "-e", "summary", "-s", "coords", "m", "--member", "sc*").decode(), HEADING)

    def test_a_folder_gets_text(self):
        self.output(*self.hunt, "m", "-o", "out/")
        self.assertEqual(
            b"".join((self.folder / f"out/{name}.txt").read_bytes() for name in TENSORS), places(above_two)
        )
        self.output("-H", "-c", "m", "-o", "counts/")
        self.assertEqual((self.folder / "counts/scale.txt").read_bytes(), b"scale:1\n")

    def test_tables_keep_their_separators_and_one_header(self):
        for options, table, expected in [
            ([], 'a;b\r\n1;"x\r\ny"\r\n2;z', 'name;a;b\r\nt;1;"x\r\ny"\r\nt;2;z\n'),
            ([], "# a b\n1 2\n", "# name a b\nt 1 2\n"),
            ([], '"a" "b"\n"r" 1 2\n', 'name "" "a" "b"\nt "r" 1 2\n'),
            (["--header-lines", 2], "a,b\nm,s\n1,2\n", "name,a,b\n,m,s\nt,1,2\n"),
            (["-s", "b"], "a,b\n1,2\n", "name,b\nt,2\n"),
            ([], "##fileformat=VCFv4.2\n#CHROM\ta\nX\t1\n", "#name\tCHROM\ta\nt\tX\t1\n"),
        ]:
            self.write("t", table)
            self.assertEqual(self.output("-H", "-p", "a > 0", *options, "t").decode(), expected)
            rows = expected[expected.index("\nt") + 1 :]
            self.assertEqual(self.output("-H", "-p", "a > 0", *options, "t", "t").decode(), expected + rows)
        self.write("t", "1,5\n")
        self.output("-H", "--decimal-comma", "t", "-o", "out.csv")
        self.assertEqual((self.folder / "out.csv").read_text(), 't,"1,5"\n')
        self.write("t", "ply\nformat ascii 1.0\nelement vertex 1\nproperty int a\nproperty int b\nend_header\n1 2\n")
        self.assertEqual(self.output("-H", "-p", "a > 0", "t"), b"t\t1\t2\n")

    def test_headers_must_agree(self):
        self.write("t", "a,b\n1,2\n")
        self.write("u", '"b","a"\r\n3,4\r\n')
        self.refusal("-H", "-p", "a > 0", "t", "u", naming=["u: its header", "--select"])
        self.assertEqual(self.output("-H", "-s", "a,b", "t", "u"), b"name,a,b\nt,1,2\nu,4,3\r\n")
        self.refusal(*self.hunt, "--header", "m", naming=["leave out --header"])

    def test_odd_names_stay_text(self):
        names = ["a,b", 'say "hi"', "=1+1", "#x", "two words", "tab\there", "line\nbreak", "a;b"]
        self.write("odd", npz({name: np.ones(1, "u1") for name in names}))
        shown = [name.replace("\t", "\\x09").replace("\n", "\\x0a") for name in names]
        guarded = ["'" * name.startswith("=") + name for name in shown]
        for path, separator, expected in ("o.csv", ",", guarded), ("o.tsv", "\t", guarded), ("o.txt", " ", shown):
            self.output("-H", "odd", "-o", path, "-d", separator)
            text = (self.folder / path).read_text()
            self.assertEqual(
                list(csv.reader(io.StringIO(text), delimiter=separator)), [[name, "1"] for name in expected]
            )
            self.assertNotIn("\n#", text)
        summary = io.StringIO(self.output("-H", "-e", "summary", "odd").decode())
        self.assertEqual([row[0] for row in csv.reader(summary, delimiter="\t")], ["name", *shown])

    def test_the_rest_go_on_after_one_that_cannot_be_opened(self):
        self.write("odd", with_header({"a": entry("F4", [2], 0, 1), "b": entry("U8", [1], 1, 2)}, b"\1\7"))
        for emit, expected in ("values", "odd:b\t7\n"), ("summary", HEADING + "odd:b\tx\t1\t0\t7\t7\t7\n"):
            run = self.launch("-H", "-e", emit, "missing", "odd")
            self.assertEqual((run.returncode, run.stdout.decode()), (1, expected))
            self.assertRegex(run.stderr, rb"\Agcompact: missing: .*\ngcompact: odd:a: .*\n\Z")

    def test_what_does_not_go_with_it(self):
        for options in (
            ["--to", "npy"],
            ["--explain"],
            ["--keep-preamble"],
            ["--info"],
            ["--bench"],
            ["--rejects", "d/"],
        ):
            self.refusal("-H", "m", *options, status=2, naming=["--with-name", options[0]])
        for option in "-o", "--rejects":
            self.refusal("-H", "m", option, "out.npy", status=2, naming=["out.npy", "text"])
        self.write("t", "1\n")
        for inputs in ["t"], ["m", "t"]:
            self.refusal("-H", *inputs, "-o", "t", status=2, naming=["would replace"])
