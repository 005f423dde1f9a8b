"""Random calls that cross all the options, against NumPy. Each is repeated on new data, as a program would."""

from math import prod

import numpy as np
from homes import gcompact, in_homes
from test_select import cap, padded


class Crossed:
    def choose(self, *options):
        return options[self.random.integers(len(options))]

    def in_some_layout(self, array):
        """At home: dense, or a view that skips items, starts late or has its axes reversed."""
        match self.choose("dense", "dense", "dense", "stepped", "late", "reversed"):
            case "stepped":
                return self.put(array.repeat(2, -1))[..., ::2]
            case "late":
                return self.put(np.concatenate([array[:1], array]))[min(len(array), 1) :]
            case "reversed" if array.ndim == 2:
                return self.put(array.T.copy()).T
        return self.put(array)

    def check(self, before, elements, after, dtypes, test, size, invert):
        """The arrays have axes before and after the elements'. Only the first is tested."""
        shape, start, bound = (*before, *elements, *after), len(before), int(self.random.integers(-1, 10))
        arrays = [self.random.integers(0, 9, shape).astype(dtype) for dtype in dtypes]
        sums = arrays[0].sum((*range(start), *range(start + len(elements), len(shape))), "i8")
        table, mask = self.random.random(200) < 0.5, self.random.integers(0, 3, elements, "i2")
        total = "sum(a)" if before or after else "a"
        predicate, options, keep = {
            "bound": (f"{total} > t", {"params": {"t": bound}}, sums > bound),
            "lookup": (f"t[-{total}]", {"params": {"t": self.in_some_layout(table)}}, table[-sums]),
            "mask": (None, {"mask": self.in_some_layout(mask)}, mask != 0),
            "both": (f"{total} > 3 and i % 3", {"mask": self.put(mask)}, (sums > 3) & (mask != 0)),
        }[test]
        if test == "both":
            keep = keep.ravel() & (np.arange(keep.size) % 3 != 0)
        keep = keep.ravel() != invert
        if before or len(elements) > 1 or self.choose(False, True):
            options["axis"] = tuple(range(start, start + len(elements)))
        data, what = dict(zip("abc", map(self.in_some_layout, arrays), strict=False)), (shape, predicate, size, invert)
        starts = np.sort(self.random.integers(0, keep.size + 1, 5, "i4"))

        options["invert"] = invert
        got = gcompact.select(data, predicate, coords=True, offsets=self.put(starts), size=size, fill=1, **options)
        kept, rest = gcompact.partition(data, predicate, **options)
        alone = gcompact.compact(data, predicate, **options)
        for name, array in zip(data, arrays, strict=True):
            flat = array.reshape(*before, prod(elements), *after)
            self.same(got.values[name], padded(flat.compress(keep, start), size, 1, start), what)
            for result, own in (alone, keep), (kept, keep), (rest, ~keep):
                self.same(result[name], flat.compress(own, start), what)
        self.same(got.coords, padded(np.argwhere(keep.reshape(elements)), size, -1), what)
        self.same(got.offsets, np.cumsum([0, *keep])[starts].clip(0, cap(size)).astype("i4"), what)
        self.assertEqual([int(got.count), gcompact.count(data, predicate, **options)], [keep.sum()] * 2, what)

    def test_random_calls(self):
        # JAX compiles each of its own operations anew for each shape, and a GPU each predicate.
        for _ in range(3 if self.home.name == "jax" else 10 if self.home.on_gpu else 60):
            before, after = self.choose((), (), (2,), (2, 2)), self.choose((), (), (1,), (5,))
            inner = self.choose((), (), (3,))
            dtypes = [self.choose("i1", "i2", "i8"), self.choose("?", "f2", "c8"), "f4"][: self.choose(1, 2, 3)]
            rest = self.choose("bound", "bound", "lookup", "mask", "both"), self.choose(None, 0, 30)
            invert = self.choose(False, True)
            for _ in range(2 if self.home.name == "jax" else 5):
                self.check(before, (self.choose(0, 1, 70, 2000, 2100), *inner), after, dtypes, *rest, invert)


globals().update(in_homes(Crossed))
