"""NumPy's own kinds of array, the errors, and the package's manners."""

import inspect
import multiprocessing
import subprocess
import sys
import tempfile
import warnings

import numpy as np
from homes import InHome, gcompact


class Layouts(InHome):
    def test_structured_and_big_endian(self):
        dtype = np.dtype([("name", "S5"), ("t", ">i8"), ("at", [("pos", ">f4", 3)]), ("when", "M8[s]")], align=True)
        array = np.frombuffer(self.random.bytes(100 * dtype.itemsize), dtype)
        keep = (array["t"] > 0) & (array["at"]["pos"][:, 1] < 0)
        for predicate in "t > 0 and at.pos[1] < 0", "$2 > 0 and $4 < 0":
            kept = gcompact.compact(array, predicate)
            self.assertEqual((kept.dtype, kept.tobytes()), (dtype, array.view(f"V{dtype.itemsize}")[keep].tobytes()))
        self.same(gcompact.compact(array["t"], "> 0"), array["t"][array["t"] > 0])

    def test_untested_arrays_of_any_type(self):
        names, days = np.array(["a", "bb", "ccc"]), np.arange(3).astype("M8[D]")
        for got, array in zip(gcompact.compact((names, days), mask=names != "bb"), [names, days], strict=True):
            self.same(got, array[::2])
        self.same(gcompact.index(names.astype(object), mask=names != "bb"), [0, 2])
        self.same(gcompact.compact(names, mask=names == "bb", size=2)[0], np.array(["bb", ""], names.dtype))

    def test_mapped_broadcast_and_without_axes(self):
        with tempfile.NamedTemporaryFile() as file:
            np.arange(-500, 500, dtype="i2").tofile(file.name)
            mapped = np.memmap(file.name, "i2", "r", offset=2)
            self.same(gcompact.compact(mapped, "> 497"), np.array([498, 499], "i2"))
        self.assertEqual(gcompact.count(np.broadcast_to(np.float32(1), 5_000_000), "> 0"), 5_000_000)
        self.same(gcompact.compact(np.array(4.0), "> 0"), [4.0])

    def test_a_recarray_comes_back(self):
        for length in 4, 300_000:
            records = np.rec.fromarrays([np.arange(length), np.ones(length)], names="v,w")
            self.same(gcompact.compact(records, "v < 2").v, [0, 1])
            self.same(gcompact.partition(records, "v >= 2")[1].v, [0, 1])
            self.same(gcompact.compact(records, "v == 1", size=2)[0].v, [1, 0])
            self.same(gcompact.index(records, "v < 2"), [0, 1])
            kept = gcompact.compact({"r": records, "plain": np.asarray(records)}, "r.v < 2")
            self.assertEqual([type(array) for array in kept.values()], [np.recarray, np.ndarray])

    def test_other_subclasses_are_refused_wherever_they_stand(self):
        x = np.arange(4, dtype="u1")
        for base in np.ndarray, np.recarray, np.memmap, np.ma.MaskedArray:
            scaled = x.view(type("Scaled", (base,), {}))
            for data, options in [
                (scaled, {}),
                ((x, scaled), {}),
                ({"x": x, "other": scaled}, {}),
                (x, {"mask": scaled}),
                (x, {"params": {"t": scaled}}),
            ]:
                for function in gcompact.compact, gcompact.count:
                    self.assertRaisesRegex(TypeError, r"Scaled.*np\.asarray", function, data, "x > 0", **options)

    def test_a_fill_for_records_strings_and_dates(self):
        records = np.zeros(1, [("n", "u1"), ("v", "f4")])
        self.assertEqual(gcompact.compact(records, "n > 0", size=1, fill=7)[0].tolist(), [(7, 7)])
        for size in 1, 2, 3:
            self.assertEqual(gcompact.compact(records, "n", size=size, fill=(7, 8))[0].tolist(), [(7, 8)] * size)
        across = gcompact.compact(records[None], "n", axis=1, size=2, fill=(7, 8))[0]
        self.assertEqual(across.tolist(), [[(7, 8), (7, 8)]])
        days, nothing = np.zeros(1, "M8[D]"), np.zeros(1, bool)
        self.assertTrue(np.isnat(gcompact.compact(days, mask=nothing, size=1, fill=np.datetime64("NaT"))[0][0]))
        for array, fill in (records, np.nan), (records, (-1, 0)), (np.array(["ab"]), "none"), (np.zeros(1), days[0]):
            self.assertRaisesRegex(ValueError, "can't hold", gcompact.compact, array, mask=nothing, size=1, fill=fill)
        options = {"mask": nothing, "axis": 1, "size": 1, "fill": None}
        self.assertRaisesRegex(ValueError, "can't hold", gcompact.compact, days[None], **options)

    def test_a_parameter_acts_as_a_constant(self):
        arrays = np.array([0.1, 0.2, -0.0], "f4"), np.array([2**64 - 1, 2**63, 2**53 + 1, 0], "u8")
        for array in arrays:
            for value in 0.1, -0.0, -1, 2**53 + 1, 2**64 - 1, float("inf"):
                for form in "x == {}", "x > {}", "x + 1 >= {}":
                    written = gcompact.mask(array, form.format(repr(value)))
                    self.same(gcompact.mask(array, form.format("t"), params={"t": value}), written, (form, value))


class Errors(InHome):
    def test_each_says_what_to_do(self):
        x = np.arange(6.0)
        for kind, words, call in [
            (gcompact.PredicateError, r"x >\n +\^", lambda: gcompact.count(x, "x >")),
            (gcompact.PredicateError, r"\^", lambda: gcompact.count(x, "x in @ids.txt")),
            (TypeError, "mask=", lambda: gcompact.compact(x, x > 0)),
            (TypeError, "numpy.asarray", lambda: gcompact.compact([1, 2], "> 0")),
            (TypeError, "real numbers", lambda: gcompact.count(x, "t[i]", params={"t": x.astype("M8[D]")})),
            (TypeError, "flat dict", lambda: gcompact.compact({"a": x, "b": {"c": x}}, "a > 0")),
            (TypeError, "gcompact.index", lambda: gcompact.compact(x.astype(object), mask=x > 0)),
            (TypeError, "give a mask", lambda: gcompact.compact(x.astype("U3"), "> 0")),
            (TypeError, "masked array", lambda: gcompact.compact(np.ma.array(x), "> 0")),
            (TypeError, "bool or integers", lambda: gcompact.compact(x, mask=x)),
            (TypeError, "a number or a list", lambda: gcompact.compact(x, "x > t", params={"t": "1"})),
            (TypeError, "no order", lambda: gcompact.compact(x.reshape(3, 2), "a > 0", names={"a", "b"})),
            (ValueError, "must begin with", lambda: gcompact.compact((x, x[1:]), "> 0")),
            (ValueError, "rows of 3 numbers.*x,y,z", lambda: gcompact.compact(x.reshape(2, 3), "a > 0", names="a,b")),
            (ValueError, "0 or more", lambda: gcompact.compact(x, "> 0", size=-1)),
            (ValueError, "in host memory", lambda: gcompact.compact(x, "> 0", kernel="fused")),
        ]:
            with self.subTest(words):
                self.assertRaisesRegex(kind, words, call)
        self.assertTrue(issubclass(gcompact.PredicateError, ValueError))


def count_positive(array):
    return gcompact.count(array, "> 0", threads=2)


class Manners(InHome):
    def test_no_array_library_is_imported(self):
        code = "import sys, gcompact; print(sorted({'numpy', 'torch', 'cupy', 'jax'} & set(sys.modules)))"
        self.assertEqual(subprocess.check_output([sys.executable, "-c", code], text=True), "[]\n")

    def test_after_a_fork(self):
        array = self.random.standard_normal(2_000_000, "f4")
        self.assertEqual(count_positive(array), (array > 0).sum())
        with warnings.catch_warnings(action="ignore"), multiprocessing.get_context("fork").Pool(1) as pool:
            self.assertEqual(pool.apply_async(count_positive, [array]).get(60), (array > 0).sum())

    def test_every_function_is_documented(self):
        self.assertTrue(all(inspect.getdoc(getattr(gcompact, name)) for name in gcompact.__all__))
