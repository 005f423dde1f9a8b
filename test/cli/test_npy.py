"""Round trips with NumPy for each kind of npy file, and the files that are refused."""

import io
import itertools
import struct

import numpy as np
from numpy.lib import format as npy_format
from support import Case

NUMERIC = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]


def saved(array, version=None):
    file = io.BytesIO()
    npy_format.write_array(file, array, version)
    return file.getvalue()


def loaded(content):
    file = io.BytesIO(content)
    array = np.load(file, max_header_size=1 << 20)
    if file.read():
        raise ValueError("bytes follow the array")
    return array


def with_header(dictionary, body=b""):
    header = dictionary.encode("latin-1") + b"\n"
    return b"\x93NUMPY\2\0" + struct.pack("<I", len(header)) + header + body


def with_descr(descr, shape="(0,)", body=b""):
    return with_header(f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}, }}", body)


def numbers(shape, dtype="<f4"):
    return np.random.default_rng(1).integers(0, 9, shape).astype(dtype)


def noise(count, dtype):
    dtype = np.dtype(dtype)
    return np.frombuffer(np.random.default_rng(2).bytes(count * dtype.itemsize), dtype)


class NpyCase(Case):
    def assert_holds(self, content, expected):
        got = loaded(content)
        self.assertEqual((got.dtype, got.shape), (expected.dtype, expected.shape))
        self.assertEqual(content[len(content) - got.nbytes :], expected.tobytes())

    def assert_keeps(self, content, expected, *arguments):
        """From file to file, and from pipe to pipe in small chunks."""
        self.output(*arguments, self.write("in.npy", content), "-o", "out.npy")
        from_file = (self.folder / "out.npy").read_bytes()
        self.assert_holds(from_file, expected)
        self.assertEqual(self.output(*arguments, "--chunk-size", 100, "-j", 3, stdin=content), from_file)

    def assert_selects(self, array, predicate, keep):
        # NumPy copies records field by field, and would lose the padding that must come out unchanged.
        content = saved(array)[: -array.nbytes] + array.tobytes()
        whole = array.view(f"V{array.itemsize}")[keep].view(array.dtype)
        self.assert_keeps(content, whole, "-p", predicate)


class Reading(NpyCase):
    def test_each_type_and_byte_order(self):
        for code, order in itertools.product(NUMERIC, "<>"):
            with self.subTest(order + code):
                a = numbers(300, order + code)
                self.assert_keeps(saved(a), a[a > 3], "-p", ">3")

    def test_versions(self):
        a = numbers(50)
        for version in [(1, 0), (2, 0), (3, 0)]:
            with self.subTest(version):
                self.assert_keeps(saved(a, version), a[a != 0])

    def test_bool(self):
        a = numbers(200) > 4
        self.assert_keeps(saved(a), a[a])
        self.assert_keeps(saved(a), a[~a], "-p", "not x")
        self.assertEqual(self.output("-c", "-p", "== 1", stdin=with_descr("'|b1'", "(3,)", b"\0\2\xff")), b"2\n")

    def test_complex(self):
        for dtype in ["<c8", ">c8", "<c16", ">c16"]:
            with self.subTest(dtype):
                a = numbers(200).view("<c8").astype(dtype)
                self.assert_keeps(saved(a), a[a.real > a.imag], "-p", "re > im")

    def test_no_axes_and_no_elements(self):
        for a in [np.array(3.5), np.array(0.0), np.zeros(0), np.zeros((0, 3)), np.zeros((2, 0, 4), order="F")]:
            with self.subTest(a.shape):
                self.assert_keeps(saved(a), a[a > 0], "-p", ">0")
        self.assert_keeps(saved(np.zeros((0, 3))), np.zeros((0, 3)), "-p", "$2 > 0")

    def test_logical_order(self):
        for shape, order in itertools.product([(17, 23), (5, 1, 7, 3), (1, 40), (2,) * 7], "CF"):
            with self.subTest(shape, order=order):
                a = np.asarray(noise(np.prod(shape), ">i2").reshape(shape), order=order)
                self.assert_keeps(saved(a), a[a > 0], "-p", ">0")
                self.assert_keeps(
                    saved(a), np.flatnonzero(a.ravel()[:30] > 0), "-p", ">0", "-e", "index", "--limit", 30
                )

    def test_rows(self):
        for order in "CF":
            with self.subTest(order):
                a, cube = np.asarray(numbers((40, 5)), order=order), np.asarray(numbers((9, 2, 3)), order=order)
                self.assert_keeps(saved(a), a[a[:, 1] > a[:, 4]], "-p", "$2 > $5")
                self.assert_keeps(saved(a), a[::3], "--rows", "-p", "i % 3 == 0")
                self.assert_keeps(saved(a), a[:0], "-p", "$1 < 0")
                self.assert_keeps(saved(cube), cube[cube[:, 1, 0] > 3], "--rows", "-p", "$4 > 3")

    def test_headers_of_other_writers(self):
        a = numbers((2, 3), "<i2")
        for dictionary in [
            '{"shape":(2,3),"fortran_order":False,"descr":"<i2"}',
            "{u'descr': u'<i2', u'fortran_order': False, u'shape': (2L, 3L)}",
            "{ 'descr' : '=i2' ,\n 'fortran_order' : False , 'shape' : ( 2 , 3 , ) , }   ",
        ]:
            with self.subTest(dictionary):
                self.assert_keeps(with_header(dictionary, a.tobytes()), a[a > 4], "-p", ">4")


class Structured(NpyCase):
    def test_padding_sub_arrays_and_byte_orders(self):
        a = noise(90, np.dtype([("flag", "u1"), ("pos", ">i4", (2, 3)), ("t", "<u8"), ("k", "i1")], align=True))
        self.assert_selects(a, "pos[4] > 0 and flag < 200", (a["pos"][:, 1, 1] > 0) & (a["flag"] < 200))
        self.assert_selects(a, "$9 < 0", a["k"] < 0)

    def test_other_kinds_ride_along(self):
        others = [("s", "S3", 2), ("u", "U2"), ("when", "M8[ns]"), ("v", "V5"), ("wide", "g"), ("none", "f4", 0)]
        a = noise(60, [*others, ("n", "i2")])
        self.assert_selects(a, "n > 0", a["n"] > 0)
        self.assert_selects(a, "$7 > 0", a["n"] > 0)
        self.refusal("-p", "when > 0", stdin=saved(a), status=2, naming=["no number"])
        self.refusal("-p", "n > 0", "--to", "text", stdin=saved(a), status=2, naming=["--to npy"])

    def test_nested_records_and_complex_fields(self):
        a = noise(60, [("hit", [("at", [("x", "i2"), ("y", "i2")]), ("q", "u1")]), ("z", "c8")])
        with np.errstate(invalid="ignore"):
            self.assert_selects(a, "hit.at.y > 0 or z.im < 0", (a["hit"]["at"]["y"] > 0) | (a["z"].imag < 0))

    def test_sub_array_of_records(self):
        corner = np.dtype([("q", "u1"), ("v", "i2")], align=True)
        a = noise(60, [("corners", corner, 3), ("none", corner, 0), ("n", "i1")])
        self.assert_selects(a, "$6 > 0 and $7 > 0", (a["corners"]["v"][:, 2] > 0) & (a["n"] > 0))
        self.refusal("-p", "corners.v > 0", stdin=saved(a), status=2, naming=["several fields", "$7"])

    def test_long_sub_array_of_records_rides_along(self):
        a = noise(8, [("samples", [("q", "u1"), ("v", "i1")], 5000), ("n", "i1")])
        self.assert_selects(a, "n > 0", a["n"] > 0)

    def test_sub_array_of_sub_arrays(self):
        a = noise(40, [("m", np.dtype(("i2", 3)), 2), ("n", "u1")])
        self.assert_selects(a, "m[5] > 0", a["m"][:, 1, 2] > 0)

    def test_names(self):
        names = [
            "größe",
            "Δt",
            "mass (g)",
            "it's",
            "'a' \"b\"",
            "back\\slash",
            "tab\t",
            "no\xa0break",
            "\u200b\U000e0001",
        ]
        for name in names:
            with self.subTest(name):
                a = noise(30, [("other", "i1"), (name, "i2")])
                content = saved(a, (1, 0) if ord(max(repr(name))) < 256 else (3, 0))
                self.assert_keeps(content, a[a[name] > 0], "-p", f"`{name}` > 0")

    def test_titles(self):
        a = noise(30, [(("Energy in keV", "e"), "i2")])
        self.assert_selects(a, "e > 0", a["e"] > 0)

    def test_header_too_long_for_version_1(self):
        a = noise(5, [(f"column_{k}", "i1") for k in range(4000)])
        self.assert_keeps(saved(a, (2, 0)), a[a["column_3999"] > 0], "-p", "column_3999 > 0")


class Selections(NpyCase):
    def test_out(self):
        a = numbers((20, 7))
        keep = a.ravel() > 4
        for emit, expected in {"index": np.flatnonzero(keep), "mask": keep, "scan": np.cumsum(keep) - keep}.items():
            with self.subTest(emit):
                self.assert_keeps(saved(a), expected, "-p", ">4", "-e", emit)
        self.assert_keeps(saved(a), a[a > 4][:9], "-p", ">4", "-m", 9)

    def test_rejects(self):
        a = numbers((30, 2))
        kept = self.output("-p", "$1 > 4", "--rejects", "rest.npy", stdin=saved(a))
        self.assert_holds(kept, a[a[:, 0] > 4])
        self.assert_holds((self.folder / "rest.npy").read_bytes(), a[a[:, 0] <= 4])

    def test_masks(self):
        a = noise(600, "<i4").reshape(20, 30)
        floats = np.where(a > 0, np.nan, -0.0)
        for mask in [a > 0, np.asfortranarray(a > 0), ((a > 0) * 256).astype(">i2"), floats, floats.ravel()]:
            with self.subTest(mask.dtype):
                self.assert_keeps(saved(a), a[a > 0], "--mask", self.write("mask", saved(mask)))
        piped = self.output("--mask", "-", "--rows", self.write("a.npy", saved(a)), stdin=saved(a[:, 0] > 0))
        self.assert_holds(piped, a[a[:, 0] > 0])

    def test_wrong_masks(self):
        path = self.write("a.npy", saved(numbers((6, 2))))
        self.refusal("--mask", "-", path, stdin=saved(np.ones(5, bool)), naming=["5 flags", "12"])
        self.refusal("--mask", "-", path, stdin=saved(np.ones(13, bool)), naming=["13 flags", "12"])
        self.refusal("--mask", "-", path, stdin=saved(np.ones(12, complex)), naming=["one number"])
        self.refusal("--mask", "-", path, stdin=saved(np.ones(12, bool))[:-1], naming=["promises 12"])


class Conversions(NpyCase):
    def test_raw_to_npy(self):
        padded = {"names": ["t", "pos"], "formats": [">u8", ("<f4", 3)], "offsets": [1, 11], "itemsize": 26}
        for type_text, dtype in {
            "u8": "u1",
            "f16be": ">f2",
            "c128": "<c16",
            "f32[4]": "4f4",
            "i8,u16": "i1,u2",
            "pad[1],t:u64be,pad[2],pos:f32[3],pad[3]": padded,
            "Δt:i8,it's:i8,a\\b:i8": [("Δt", "i1"), ("it's", "i1"), ("a\\b", "i1")],
            "f1:u8,u8,f1_:u8": [("f1", "u1"), ("f1__", "u1"), ("f1_", "u1")],
        }.items():
            with self.subTest(type_text):
                a = noise(12, dtype)
                content = self.output("-f", "raw", "-t", type_text, "-p", "true", "--to", "npy", stdin=a.data.tobytes())
                self.assert_holds(content, a)

    def test_text_to_npy(self):
        self.assert_holds(self.output("--to", "npy", stdin="1.5 0 -2\n"), np.array([1.5, -2]))
        self.assert_holds(self.output("--to", "npy", "-f", "text", "-t", "i16be", stdin="7 0\n"), np.array([7], ">i2"))
        table = self.output("--to", "npy", "-p", "a > 1", stdin="a,b\n1,2\n3,4\n5,6\n")
        self.assert_holds(table, np.array([[3.0, 4], [5, 6]]))

    def test_npy_to_raw(self):
        a = np.asfortranarray(numbers((9, 4), ">f8"))
        self.assertEqual(self.output("--to", "raw", stdin=saved(a)), a[a != 0].tobytes())

    def test_npy_to_text_reads_back_the_same(self):
        for code in NUMERIC:
            with self.subTest(code):
                a = noise(300, code)
                a = a[a == a]
                text = self.output("--to", "text", "-p", "true", stdin=saved(a))
                self.assertEqual(np.loadtxt(io.BytesIO(text), code).tobytes(), a.tobytes())

    def test_records_and_rows_as_text(self):
        a = np.array([(1, [0.3, -0.0], True, 2 - 1e20j)], "u1,2f4,?,c16")
        self.assertEqual(self.output("--to", "text", "-p", "true", stdin=saved(a)), b"1\t0.3\t-0\t1\t2\t-1e+20\n")
        self.output("-p", "$1 > 0", "-o", "out.csv", stdin=saved(np.arange(6).reshape(3, 2)))
        self.assertEqual((self.folder / "out.csv").read_text(), "2,3\n4,5\n")

    def test_bf16_has_no_npy_type(self):
        self.refusal("-t", "bf16", "--to", "npy", stdin=b"\0\1", status=2, naming=["bf16", "--to raw"])


class Refusals(NpyCase):
    def assert_refused(self, content, *naming):
        self.refusal("-p", "true", "-o", "never.npy", self.write("bad.npy", content), naming=["bad.npy", *naming])
        self.refusal("-p", "true", stdin=content, naming=naming)
        self.assertFalse((self.folder / "never.npy").exists())

    def test_objects_and_strings(self):
        self.assert_refused(saved(np.array([{}, 1], object)), "objects", "|O")
        self.assert_refused(saved(np.zeros(2, "i4,O")), "objects")
        self.assert_refused(saved(np.array(["abc"])), "strings", "<U3")
        self.assert_refused(saved(np.array([b"abc"])), "strings", "|S3")

    def test_data_cut_short(self):
        for order, missing in itertools.product("CF", [1, 4, 240]):
            with self.subTest(order, missing=missing):
                content = saved(np.asarray(numbers((6, 10)), order=order))
                self.assert_refused(content[:-missing], "promises 60", f"after {(240 - missing) // 4}")

    def test_header_cut_short(self):
        for size in [6, 9, 60]:
            self.assert_refused(saved(numbers(3))[:size], "within its npy header")

    def test_bytes_after_the_array(self):
        for order in "CF":
            a = np.asarray(numbers((2, 3)), order=order)
            self.assert_refused(saved(a) + saved(a), "--limit 6")
            self.assert_keeps(saved(a) + saved(a), a[a != 0], "--limit", 6)

    def test_unknown_versions(self):
        content = saved(numbers(3))
        self.assert_refused(content[:6] + b"\4\0" + content[8:], "version 4.0")
        self.assert_refused(content[:6] + b"\1\1" + content[8:], "version 1.1")

    def test_types_that_numpy_lacks(self):
        for descr in ["<i3", "<c9", "<c4", "<f4x", "|b2", "<M4", "<f4[ns]", "<x4", ""]:
            with self.subTest(descr):
                self.assertRaises((TypeError, ValueError), np.dtype, descr)
                self.assert_refused(with_descr(repr(descr)), f"'{descr}' is not a type")

    def test_malformed_headers(self):
        for content in [
            with_descr("'<f4'", "(-1,)"),
            with_descr("'<f4'", "(1.5,)"),
            with_descr("'<f4'", "(0,), 'extra': 1"),
            with_descr("'<f4'", "(0,)} 123 {"),
            with_descr("[('a\0b', '<f4')]"),
            with_descr("[('a', " * 99 + "'<f4'" + ")]" * 99),
            with_header("{'descr': '<f4"),
        ]:
            with self.subTest(content):
                self.assert_refused(content, "malformed")
        self.assert_refused(with_header("{'descr': '<f4', 'shape': (0,)}"), "lacks")

    def test_limits(self):
        self.assert_refused(with_descr("'<f8'", f"({2**62}, 4)"), "2^63")
        self.assert_refused(with_descr("'<f4'" + " " * (1 << 20)), "limit of 1 MiB")
        self.assert_refused(with_descr(f"[('a', '<f8', ({2**61},))]"), "limit of 16 MiB")
        fields = ", ".join(f"('f{k}', '|u1')" for k in range(20000))
        self.assert_refused(with_descr(f"[('{'n' * 500000}', [{fields}])]"), "names", "limit of 16 MiB")

    def test_options_that_contradict_the_file(self):
        a = numbers(4)
        self.assert_keeps(saved(a), a[a != 0], "-t", "f32")
        self.refusal("-t", "i32", stdin=saved(a), status=2, naming=["<f4", "--type"])
        self.refusal("-f", "npy", stdin=a.tobytes(), naming=["--from npy"])
