"""--select coords, against np.argwhere."""

import gzip
import io

import numpy as np
from support import KERNELS, Case
from test_archives import npy

RANDOM = np.random.default_rng(5)
CUBE = RANDOM.integers(-9, 9, (7, 5, 33)).astype("i2")


def loaded(content):
    return np.load(io.BytesIO(content))


class Coords(Case):
    def expect(self, arguments, expected, **options):
        found = loaded(self.output("-s", "coords", *arguments, **options))
        np.testing.assert_array_equal(found, expected, str(arguments), strict=True)

    def test_any_number_of_axes_in_either_order(self):
        for shape in (), (9,), (4, 1), (1, 4), (3, 0, 2), (2, 3, 1, 4):
            array = RANDOM.integers(1, 9, shape)
            for stored in array, np.array(array, order="F"):
                self.expect(["-p", "> 0"], np.argwhere(array > 0), stdin=npy(stored))
                both = loaded(self.output("-s", "x,coords", stdin=npy(stored)))
                np.testing.assert_array_equal(both["coords"], np.argwhere(array), strict=True)
                np.testing.assert_array_equal(both["x"], np.ravel(array))
                text = self.output("-s", "coords", "--to", "text", stdin=npy(stored)).decode()
                self.assertEqual(text, "".join("\t".join(map(str, row)) + "\n" for row in np.argwhere(array)))

    def test_with_other_options(self):
        self.write("a.npy", npy(CUBE))
        self.write("a.npy.gz", gzip.compress(npy(np.asfortranarray(CUBE))))
        self.write("mask.npy", npy(CUBE % 2 == 0))
        kept, dropped, run = np.argwhere(CUBE > 2), np.argwhere(CUBE <= 2), ["-p", "> 2", "a.npy"]
        for kernel in KERNELS:
            for threads, chunk in (1, "1M"), (3, 50):
                self.expect([*run, "-k", kernel, "-j", threads, "--chunk-size", chunk], kept)
        self.expect(["-p", "> 2", "a.npy.gz", "--chunk-size", 64], kept)
        self.expect([*run, "-v"], dropped)
        self.expect([*run, "-m", 70, "--chunk-size", 64], kept[:70])
        self.expect([*run, "--limit", 2 * CUBE[0].size], kept[kept[:, 0] < 2])
        self.expect([*run, "--mask", "mask.npy"], np.argwhere((CUBE > 2) & (CUBE % 2 == 0)))
        self.expect([*run, "--rejects", "rest.npy"], kept)
        np.testing.assert_array_equal(np.load(self.folder / "rest.npy"), dropped)
        parts = [loaded(self.output(*run, "-s", "coords", "--shard", f"{k}/3")) for k in (1, 2, 3)]
        np.testing.assert_array_equal(np.concatenate(parts), kept)
        self.output(*run, "-s", "coords", "-o", "out/")
        np.testing.assert_array_equal(np.load(self.folder / "out/a.npy"), kept)
        self.assertEqual(self.output(*run, "-s", "coords", "-c"), b"%d\n" % len(kept))
        rows = [line.split("\t") for line in self.output(*run, "-s", "coords", "-e", "summary").decode().splitlines()]
        expected = [[f"coords[{k}]", len(kept), 0, min(at), max(at), at.mean()] for k, at in enumerate(kept.T)]
        self.assertEqual([[row[0], *map(float, row[1:])] for row in rows[1:]], expected)
        self.refusal(*run, "-s", "coords", "-e", "index", status=2, naming=["--select"])
        self.write("flat.npy", npy(np.arange(3)))
        self.refusal("flat.npy", "-s", "coords", "-o", "flat.npy", status=2, naming=["its values"])

    def test_arrays_are_joined_only_if_their_axes_are_as_many(self):
        for name, shape in ("a", (2, 2)), ("b", (1, 3)), ("c", (3,)):
            self.write(name, npy(np.ones(shape)))
        self.expect(["a", "b"], np.concatenate([np.argwhere(np.ones(shape)) for shape in ((2, 2), (1, 3))]))
        self.refusal("-s", "coords", "a", "c", naming=["number of axes", "--with-name"])

    def test_rows_raw_and_text_have_one_axis(self):
        self.expect(["-p", "$2 > 0"], np.argwhere(CUBE[0][:, 1] > 0), stdin=npy(CUBE[0]))
        self.expect(["--rows"], np.arange(5)[:, None], stdin=npy(CUBE[0]))
        self.expect(
            ["-f", "raw", "-t", "i16", "-p", "> 2", "--to", "npy"], np.argwhere(CUBE.flat[:] > 2), stdin=CUBE.tobytes()
        )
        self.expect(["-p", "> 1", "--to", "npy"], np.array([[1], [3]]), stdin="1 2\n0 4\n")
        self.assertEqual(self.output("-p", "b > 2", "-s", "coords,a", stdin="a,b\n1,2\n3,4\n"), b"coords[0],a\n1,3\n")

    def test_headings_and_a_field_of_that_name(self):
        text = ["--to", "text", "--header"]
        self.assertEqual(self.output("-s", "coords,x", *text, stdin=npy([[7]])), b"coords[0]\tcoords[1]\tx\n0\t0\t7\n")
        self.assertEqual(self.output("-s", "coords", stdin="id,coords\nu,v\n"), b"coords\nv\n")
        self.assertEqual(
            self.output("-s", "coords(),coords", stdin="id,coords\nu,v\n"), b"coordinates[0],coords\n0,v\n"
        )
        nested = npy(np.array([((5, 6),)], [("coords", [("u", "i4"), ("v", "i4")])]))
        self.assertEqual(self.output("-s", "coords,coords()", "--to", "text", stdin=nested), b"5\t6\t0\n")
