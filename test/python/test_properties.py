"""Seeded random calls in every library, against NumPy's own indexing."""

import itertools
import os
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
from homes import gcompact, in_homes

TYPES = ["?", "i1", "u1", "i2", "i4", "i8", "f2", "f4", "f8"]


def differs_from_previous(x):
    return np.concatenate([[True], x[1:] != x[:-1]])[: len(x)]


# Each is exact in every type above, for the values that `numbers` makes.
PREDICATES = {
    None: lambda x: x != 0,
    "> 0": lambda x: x > 0,
    "-2 <= x < t": lambda x: (x >= -2) & (x < 2.5),
    "x in wanted or isnan": lambda x: np.isin(x, [1, 3, -4]) | np.isnan(x),
    "x * 3 + 1 > 4 and i % 3 != 0": lambda x: (x * 3 + 1 > 4) & (np.arange(len(x)) % 3 != 0),
    "x != prev": differs_from_previous,
}
PARAMS = {"t": 2.5, "wanted": [1, 3, -4]}


class Properties:
    def rounds(self):
        return range(int(os.environ.get("TEST_CALLS", 300 if self.home_name == "numpy" else 20)))

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def numbers(self, shape, dtype):
        values = self.random.integers(0 if dtype in ("?", "u1") else -6, 7, shape).astype(dtype)
        if values.dtype.kind == "f":
            values[self.random.random(shape) < 0.1] = self.pick([np.nan, np.inf, -0.0, 0.5])
        return values

    def strided(self, array):
        """The same values, at home, with other strides where the library has any."""
        way = self.random.integers(4)
        if way == 1:
            return self.put(np.repeat(array, 2, axis=0))[::2]
        if way == 2 and array.ndim == 2:
            return self.put(array.T).T
        if way == 3 and self.home.name != "torch":
            return self.put(array[::-1])[::-1]
        return self.put(array)

    def test_one_array(self):
        for _ in self.rounds():
            length = int(self.random.integers(self.pick([3, 100, 5000])))
            array = self.numbers(self.pick([(length,), (length, 3), (2, length, 2)]), self.pick(TYPES))
            predicate, invert = self.pick(list(PREDICATES)), bool(self.random.integers(2))
            mask = self.random.random(array.shape) < 0.7 if self.random.random() < 0.3 else None
            keep = PREDICATES[predicate](array.ravel().astype("f8")).reshape(array.shape)
            if mask is not None:
                keep = mask & keep if predicate else mask
            keep = keep != invert

            call = (self.strided(array), predicate)
            options = {"mask": mask if mask is None else self.strided(mask), "invert": invert, "params": PARAMS}
            # Compiling each of these for a GPU would take minutes.
            options["kernel"] = self.pick([None] + ["blelloch"] * 5 if self.home.on_gpu else [None, "scalar"])
            what = (array.dtype, array.shape, predicate, invert, mask is not None, options["kernel"])
            self.same(gcompact.compact(*call, **options), array[keep], what)
            self.same(gcompact.index(*call, **options), np.flatnonzero(keep), what)
            self.same(gcompact.mask(*call, **options), keep, what)
            self.assertEqual(gcompact.count(*call, **options), keep.sum(), what)
            for got, expected in zip(gcompact.partition(*call, **options), [array[keep], array[~keep]], strict=True):
                self.same(got, expected, what)

            size, fill = int(self.random.integers(2 * keep.sum() + 2)), int(self.pick([0, 0, 1]))
            for function, expected in (gcompact.compact, array[keep]), (gcompact.index, np.flatnonzero(keep)):
                padded, count = function(*call, **options, size=size, fill=fill)
                self.same(padded, np.concatenate([expected, np.full(size, fill, expected.dtype)])[:size], what)
                self.same(count, keep.sum(), what)

    def test_padding_covers_what_the_memory_held(self):
        for length, share in itertools.product([100, 300_001], [0, 0.1, 0.9]):
            arrays = [self.random.random(length, "f4"), np.ones(length, "i2"), np.full((length, 3), 7, "u1")]
            keep, size = arrays[0] < share, length // 2
            for chosen in arrays[:1], arrays:
                at_home = list(map(self.put, chosen))
                gcompact.compact(at_home, "true", size=size)
                got, count = gcompact.compact(at_home, "< t", params={"t": share}, size=size)
                self.same(count, keep.sum())
                for padded, array in zip(got, chosen, strict=True):
                    self.same(padded, np.concatenate([array[keep], np.zeros_like(array)])[:size])

    def test_several_arrays(self):
        for _ in self.rounds():
            length = int(self.random.integers(self.pick([3, 3000])))
            arrays = {
                "w": self.numbers((length, 1), "f4"),
                "xyz": self.numbers((length, 3), "i2"),
                "rest": self.numbers((length, *self.pick([(), (0,), (5, 3), (300,)])), self.pick(TYPES)),
            }
            at_home = {name: self.strided(array) for name, array in arrays.items()}
            keep = (arrays["w"][:, 0] > 0) & (arrays["xyz"][:, 2] < 3)
            kept, rest = gcompact.partition(at_home, "w > t and xyz[2] < 3", params={"t": 0})
            self.assertEqual((list(kept), list(rest)), (list(arrays), list(arrays)))
            for name, array in arrays.items():
                self.same(kept[name], array[keep], name)
                self.same(rest[name], array[~keep], name)

            keep = arrays["xyz"][:, 0] < arrays["xyz"][:, 1]
            predicate, names = self.pick([("$1 < $2", None), ("x < y", "x, y, z")])
            self.same(gcompact.compact(at_home["xyz"], predicate, names=names), arrays["xyz"][keep])
            container = self.pick([list, tuple])
            both = gcompact.compact(container([at_home["xyz"], at_home["rest"]]), predicate, names=names)
            self.assertIs(type(both), container)
            self.same(both[1], arrays["rest"][keep])

    def test_a_large_array_whose_sample_misleads(self):
        array = self.random.random(6_000_000, "f4") + 1
        for step in gcompact._samples.steps_for(8):
            array[::step] = -1
        for signed in array, -array:
            with mock.patch("gcompact._samples.first_of", return_value=0):
                kept, rest = gcompact.partition(self.put(signed), "> 0")
            self.same(kept, signed[signed > 0])
            self.same(rest, signed[signed <= 0])

    def test_large_results_that_are_counted_first(self):
        arrays = {"key": self.random.random(5000, "f4"), "wide": self.random.random((5000, 1024), "f4")}
        at_home, keep = {name: self.put(array) for name, array in arrays.items()}, arrays["key"] < 0.3
        kept, rest = gcompact.partition(at_home, "key < 0.3")
        self.same(kept["wide"], arrays["wide"][keep])
        self.same(rest["wide"], arrays["wide"][~keep])
        self.same(gcompact.compact(at_home["wide"], mask=self.put(keep)), arrays["wide"][keep])
        self.same(gcompact.compact(at_home["wide"], mask=self.put(keep & False)), arrays["wide"][:0])
        flat = arrays["wide"].ravel()
        self.same(gcompact.compact(at_home["wide"], "x > prev"), flat[1:][flat[1:] > flat[:-1]])

    def test_a_fill_is_held_or_refused(self):
        for dtype, held, refused in [
            ("u1", [255, True, 3.0, np.int64(4)], [-1, 256, 0.5, np.nan, np.int64(-1), None, "1"]),
            ("?", [True, 1], [-1, 2]),
            ("i8", [-(2**63)], [2.0**63, np.inf]),
            ("f2", [0.1, np.nan, -np.inf, 65504], [1e5, 1j]),
            ("f4", [-1e38], [1e39]),
        ]:
            array = self.put(np.zeros(3, dtype))
            for fill in held:
                self.same(gcompact.compact(array, "> 0", size=2, fill=fill)[0], np.full(2, fill, dtype), fill)
            for fill in refused:
                for data in array, (self.put(np.zeros(3)), array):
                    self.assertRaisesRegex(ValueError, "can't hold", gcompact.compact, data, "> 0", size=2, fill=fill)
        self.assertRaisesRegex(ValueError, "can't hold", gcompact.index, array, "> 0", size=2, fill=np.nan)

    def test_complex_magnitudes_and_libm(self):
        array = (self.numbers(500, "i1") + 1j * self.numbers(500, "i1")).astype("c8")
        self.same(gcompact.compact(self.put(array), "abs > 4.2"), array[abs(array) > 4.2])
        self.same(gcompact.index({"z": self.put(array)}, "abs(z) > 4.2"), np.flatnonzero(abs(array) > 4.2))
        positive = abs(array) + 1
        self.same(gcompact.compact(self.put(positive), "log(x) > 1"), positive[np.log(positive) > 1])
        if self.home.on_gpu:
            self.assertRaisesRegex(Exception, "CPU", gcompact.count, self.put(positive), "log(x) + x > 5")
        else:
            self.same(gcompact.mask(self.put(positive), "log(x) + x > 5"), np.log(positive) + positive > 5)

    def test_threads_call_at_once(self):
        array = self.random.integers(0, 1000, 700_000).astype("i4")
        at_home = self.put(array)
        with ThreadPoolExecutor(8) as pool:
            results = list(pool.map(lambda t: gcompact.compact(at_home, "x % 17 == t", params={"t": t}), range(16)))
        for t, result in enumerate(results):
            self.same(result, array[array % 17 == t])


globals().update(in_homes(Properties))
