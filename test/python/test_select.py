"""select, axis, masks of integers and lookups, crossed with each other and the older options, against NumPy."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from homes import gcompact, in_homes


def padded(array, size, fill, axis=0):
    if size is None:
        return array
    shape = list(array.shape)
    shape[axis] = size
    return np.concatenate([array, np.full(shape, fill, array.dtype)], axis).take(range(size), axis)


def cap(size):
    return np.iinfo("i8").max if size is None else size


class Select:
    def kernels(self):
        return ["fused", "blelloch"] if self.home.on_gpu else [None]

    def test_every_output_at_once(self):
        for shape, size, kernel in itertools.product(
            [(0, 4), (3, 0), (1,), (7, 50, 3), (301, 997)], [None, 0, 40], self.kernels()
        ):
            array = self.random.integers(-3, 4, shape, "i4")
            keep, what = array > 1, (shape, size, kernel)
            got = gcompact.select(
                self.put(array), "> 1", index=True, coords=True, offsets=True, size=size, fill=9, kernel=kernel
            )
            self.same(got.values, padded(array[keep], size, 9), what)
            self.same(got.index, padded(np.flatnonzero(keep), size, -1), what)
            self.same(got.coords, padded(np.argwhere(keep), size, -1), what)
            self.same(got.offsets, np.cumsum([0, *keep.sum(tuple(range(1, len(shape))))]).clip(0, cap(size)), what)
            self.assertEqual((int(got.count), type(got.count) is int), (keep.sum(), size is None), what)

    def test_what_is_not_asked_for_is_none(self):
        array = self.put(np.arange(5))
        self.assertEqual(gcompact.select(array, "> 1", values=False), (None, None, None, None, 3))
        got = gcompact.select({"a": array, "b": -array, "c": 2 * array}, "a > 2", values=["c", "b"])
        self.assertEqual((list(got.values), got[1:]), (["c", "b"], (None, None, None, 2)))
        self.same(got.values["c"], [6, 8])
        self.same(got.values["b"], [-3, -4])

    def test_offsets_keep_their_type_and_are_clipped(self):
        for items, kernel in itertools.product([1, 3, 200], self.kernels()):
            rows = self.random.standard_normal((20_011, items), "f4")
            before = np.cumsum([0, *(rows.max(1) > items**0.2)])
            for dtype in "i4", "i8", "i2", "u1":
                ends = np.iinfo(dtype)
                starts = np.sort(self.random.integers(max(ends.min, -9), min(ends.max, 21_000), 500)).astype(dtype)
                starts[-1] = ends.max
                got = gcompact.select(
                    self.put(rows),
                    "max > t",
                    params={"t": items**0.2},
                    offsets=self.put(starts)[::3],
                    values=False,
                    kernel=kernel,
                )
                self.same(
                    got.offsets, before[starts[::3].astype("i8").clip(0, len(rows))].astype(dtype), (items, dtype)
                )

    def test_a_result_that_is_sized_by_a_sample(self):
        array = self.random.integers(0, 20, (1500, 1001), "u1")
        got = gcompact.select(self.put(array), "== 7", index=True, coords=True, offsets=True)
        self.same(got.coords, np.argwhere(array == 7))
        self.same(got.offsets, np.cumsum([0, *(array == 7).sum(1)]))

    def test_any_axes_of_any_array(self):
        for shape in (2, 1001), (3, 4, 50), (40, 9, 5), (2, 3, 4, 5), (2, 0, 3):
            array = self.random.integers(-5, 6, shape, "i2")
            for start, end in itertools.combinations(range(len(shape) + 1), 2):
                others = tuple(axis for axis in range(len(shape)) if not start <= axis < end)
                if 0 in [shape[axis] for axis in others]:
                    continue
                keep, axis = array.sum(others) > 1, tuple(range(start - len(shape), end - len(shape)))
                flat = array.reshape(*shape[:start], keep.size, *shape[end:])
                kept, rest = (flat.compress(own.ravel(), start) for own in (keep, ~keep))
                test, at_home, what = "sum > 1" if others else "> 1", self.put(array), (shape, axis)
                self.same(gcompact.mask(at_home, test, axis=axis), keep, what)
                got = gcompact.select(at_home, test, axis=axis, coords=True)
                self.same(got.values, kept, what)
                self.same(got.coords, np.argwhere(keep), what)
                self.same(gcompact.partition(at_home, mask=self.put(keep), axis=axis)[1], rest, what)
                self.same(
                    gcompact.compact(at_home, test, axis=axis, size=7, fill=-9)[0], padded(kept, 7, -9, start), what
                )

    def test_an_axis_applies_to_every_array(self):
        edges, weights = self.random.integers(0, 9, (2, 500)), self.random.random(500)
        keep = edges[0] < edges[1]
        got = gcompact.compact((self.put(edges), self.put(weights)), "a < b", names="a,b", axis=-1)
        self.same(got[0], edges[:, keep])
        self.same(got[1], weights[keep])
        got = gcompact.compact({"e": self.put(edges), "w": self.put(weights)}, "e[0] < e[1] and w > 0.5", axis=-1)
        self.same(got["e"], edges[:, keep & (weights > 0.5)])

    def test_columns_read_as_rows_do(self):
        for dtype, height in itertools.product(["?", "i2", "f2", "c8"], [2, 5, 20]):
            rows = self.random.integers(-1, 3, (300, height)).astype(dtype)
            for predicate in "norm > 1.5", "prev(sum) > 1", "abs(x[-1]) > 0", "$2 != 0", "max(abs(x[1:] - x[:-1])) > 0":
                expected = gcompact.mask(rows, predicate)
                self.same(gcompact.mask(self.put(rows.T.copy()), predicate, axis=1), expected, (dtype, predicate))

    def test_a_mask_of_any_integers(self):
        array = self.random.standard_normal((3001, 2))
        for dtype, invert in itertools.product(["i1", "i2", "i4", "i8"], [False, True]):
            mask = (self.random.integers(0, 2, len(array)) << 8 * np.dtype(dtype).itemsize - 1).astype(dtype)
            got = gcompact.compact(self.put(array), "$1 > 0", mask=self.put(mask), invert=invert)
            self.same(got, array[((mask != 0) & (array[:, 0] > 0)) != invert], dtype)

    def test_reductions_and_slices_imply_rows(self):
        array = self.random.integers(-9, 9, (500, 4)).astype("f4")
        for predicate, params, expected in [
            ("max(abs(x)) > 8", None, array[abs(array).max(1) > 8]),
            ("x[1] > 0", None, array[array[:, 1] > 0]),
            ("min > t", {"t": -5}, array[array.min(1) > -5]),
            ("max(x, min(0, 1)) > 3", None, array[array > 3]),
            ("x > mean", {"mean": 2}, array[array > 2]),
        ]:
            self.same(gcompact.compact(self.put(array), predicate, params=params), expected, predicate)
        self.same(gcompact.compact(self.put(array[:, :1].copy()), "norm > 4"), array[abs(array[:, 0]) > 4, :1])

    def test_lookups(self):
        for dtype, kernel in itertools.product(["?", "i1", "u1", "i2", "f2", "f4", "i8", "f8"], self.kernels()):
            table, keys = (
                self.random.integers(-1, 3, 2000).astype(dtype),
                self.random.integers(-1000, 1000, (5003, 20), "i4"),
            )
            options = {"params": {"t": self.put(table)[::2]}, "kernel": kernel}
            self.same(gcompact.compact(self.put(keys), "t[x] > 0", **options), keys[table[::2][keys] > 0], dtype)
            if dtype in ("i1", "f4"):
                self.same(gcompact.mask(self.put(keys), "sum(t[x]) > 9", **options), table[::2][keys].sum(1) > 9, dtype)

    def test_long_tables_of_bools(self):
        """A GPU packs those that are long, but no longer than the data."""
        keys = self.random.integers(-16_385, 16_385, 90_001, "i4")
        for lengths, kernel in itertools.product(
            [(16_385, 40_003), (70_000, 70_000), (99_999, 16_415)], self.kernels()
        ):
            a, b = (self.random.random(2 * length) < 0.7 for length in lengths)
            options = {"params": {"a": self.put(a)[::2], "b": self.put(b[: len(b) // 2])}, "kernel": kernel}
            expected = keys[a[::2][keys].astype(int) + b[: len(b) // 2][~keys] == 1]
            self.same(gcompact.compact(self.put(keys), "a[x] + b[~x] == 1", **options), expected, lengths)

    def test_long_rows_with_a_parameter(self):
        rows = self.random.standard_normal((41, 40_001), "f4")
        for bound, predicate in itertools.product([3.9, 4.2], ["any(x > t)", "max > t"]):
            for given in bound, self.put(np.array(bound, "f4")):
                got = gcompact.compact(self.put(rows)[::2], predicate, params={"t": given})
                self.same(got, rows[::2][(rows[::2] > np.float32(bound)).any(1)], (predicate, bound))

    def test_an_index_out_of_range(self):
        for bad, place, kernel in itertools.product([5, -6, 2**62], [0, 70_000], self.kernels()):
            keys, options = np.zeros(70_001, "i8"), {"params": {"t": self.put(np.ones(5, bool))}, "kernel": kernel}
            keys[place] = bad
            for function in gcompact.compact, gcompact.count, gcompact.mask:
                self.assertRaisesRegex(IndexError, "beyond", function, self.put(keys), "x == 0 and t[x]", **options)
            self.assertEqual(int(gcompact.index(self.put(keys), "t[x]", size=3, **options)[1]), -1)
            self.assertEqual(gcompact.count(self.put(keys[1:-1]), "t[x]", **options), 69_999)

    def test_a_0d_parameter_acts_as_its_number(self):
        values = np.float64(
            [0, -0.0, 0.1, -0.1, 1e-8, 7, 7.001, 300, 65504, 1e6, 2**24 + 1, 2**53, np.inf, -np.inf, np.nan]
        )
        for dtype, own_type, kernel in itertools.product(
            ["i2", "i8", "f2", "f4", "f8"], ["i8", "f4", "f8"], self.kernels()
        ):
            with np.errstate(all="ignore"):
                array, scalars = self.put(values.astype(dtype)), values.astype(own_type)
            for scalar in scalars if self.home.name == "torch" or self.home.name == "cupy" else ():
                got, expected = (
                    gcompact.mask(array, "(x >= t) + (x + t > 7.002) == 1", params={"t": t}, kernel=kernel)
                    for t in (self.put(np.array(scalar)), scalar.item())
                )
                self.same(got, self.home.get(expected), (dtype, own_type, scalar))
        array = self.put(np.float32([-1, 0, 1, 2]))
        self.assertEqual(gcompact.count(array, "sigmoid(x) > t", params={"t": self.put(np.array(0.6))}), 2)

    def test_threads_with_their_own_numbers(self):
        array = self.put(np.arange(100_000))
        with ThreadPoolExecutor(4) as pool:
            counts = list(pool.map(lambda t: gcompact.count(array, "x * 2 < t", params={"t": 2 * t}), range(300)))
        self.assertEqual(counts, list(range(300)))
        signs = [gcompact.count(array, "1 / t > 0", params={"t": t}) for t in (0.0, -0.0, 0.0)]
        self.assertEqual(signs, [100_000, 0, 100_000])

    def test_each_mistake_says_what_to_do(self):
        array, put = self.put(np.ones((4, 3), "i4")), self.put
        for kind, words, options in [
            (ValueError, "adjacent", {"axis": (1, 0)}),
            (ValueError, "adjacent", {"axis": ()}),
            (ValueError, "only 2 axes", {"axis": 2}),
            (ValueError, "only 2 axes", {"axis": -3}),
            (ValueError, "their shape", {"axis": 0, "mask": array}),
            (ValueError, "mask's shape", {"axis": 1, "mask": put(np.ones(4, bool))}),
            (ValueError, "1-D", {"offsets": array}),
            (TypeError, "integers", {"offsets": put(np.ones(2))}),
            (TypeError, "array of NumPy", {"offsets": [0, 1]}),
            (TypeError, "dict", {"values": ["a"]}),
            (TypeError, "1-D array", {"predicate": "t[x]", "params": {"t": [1, 2]}}),
            (TypeError, "1-D array", {"predicate": "t[x]", "params": {"t": array}}),
            (gcompact.PredicateError, "integer", {"predicate": "t[x / 2]", "params": {"t": array[0]}}),
        ]:
            with self.subTest(words):
                self.assertRaisesRegex(kind, words, gcompact.select, array, **options)
        self.assertRaisesRegex(TypeError, "True or False", gcompact.select, {"a": array}, "all(a)", values=None)
        if self.home.name != "numpy":
            self.assertRaisesRegex(Exception, "to one", gcompact.compact, (array, np.ones((4, 3))), "$1", axis=1)
        self.assertRaisesRegex(ValueError, "keys are", gcompact.select, {"a": array}, "all(a)", values="b")


globals().update(in_homes(Select))
