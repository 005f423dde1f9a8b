"""What may be given in `params`, and the types that it keeps."""

from itertools import product

import numpy as np
from homes import InHome, gcompact, in_homes, installed

# Each with its meaning for float64 values.
FORMS = {
    "> t": lambda x, t: x > t,
    "t >= x": lambda x, t: t >= x,
    "x == `t`": lambda x, t: x == t,
    "> -t and <= t": lambda x, t: (x > -t) & (x <= t),
    "not (abs < t)": lambda x, t: ~(abs(x) < t),
    "x in (7, t)": lambda x, t: (x == 7) | (x == t),
    "t <= x <= t or t < x": lambda x, t: x >= t,
    "0 < t < x": lambda x, t: x > t,
    "abs <= t": lambda x, t: abs(x) <= t,
    "min(x, t) == x": lambda x, t: x <= t,
    "x * t / t - t > 0": lambda x, t: x * t / t - t > 0,
    "prev(x > t)": lambda x, t: np.concatenate([[False], x[:-1] > t]),
}


def around(value, dtype):
    nearest = np.array([value], dtype)
    below, above = (np.nextafter(nearest, np.array([end], dtype)) for end in (-np.inf, np.inf))
    return np.concatenate([below, nearest, above, -nearest, np.array([0, 7, np.nan], dtype)])


class Typed:
    def test_a_numpy_scalar_keeps_its_type(self):
        cases = [("f4", np.float64(0.1)), ("f4", np.float64(0.7)), ("f4", np.float64(3)), ("f4", np.array(0.1))]
        cases += [("f2", np.float32(0.1)), ("f2", np.float64(0.1)), ("f8", np.float32(0.1))]
        if self.home.name != "jax":
            cases += [("f4", np.int64(2**24 + 1)), ("f2", np.int16(2049))]
        for dtype, t in cases:
            array = around(t, dtype)
            for predicate, meaning in FORMS.items():
                got = gcompact.mask(self.put(array), predicate, params={"t": t})
                self.same(got, meaning(array.astype("f8"), float(t)), (dtype, t, predicate))

    def test_a_python_number_or_a_scalar_of_the_same_type_is_rounded(self):
        array = around(0.1, "f4")
        for t in 0.1, np.float32(0.1):
            self.same(gcompact.compact(self.put(array), "x == t", params={"t": t}), array[1:2])
            self.same(gcompact.compact(self.put(array), "x * t == 0.7", params={"t": t}), np.float32([7]))

    def test_in_rows_and_dicts(self):
        array, params = around(0.1, "f4"), {"t": np.float64(0.1), "index": np.float64(0.1), "n": np.int64(0)}
        rows, counts = self.put(np.stack([array, array], 1)), self.put(np.arange(len(array)))
        for data, predicate, names in [
            (rows, "$2 > t", None),
            (rows, "b > index", "a,b"),
            ({"k": counts, "Xyz": rows}, "k >= n and xyz[1] > t", None),
            ((self.put(array), counts), "> t", None),
        ]:
            self.same(gcompact.index(data, predicate, names=names, params=params), np.array([1, 2, 5]), predicate)

    def test_an_array_as_a_list_keeps_its_type(self):
        array = around(0.1, "f4")
        for wanted in np.array([0.1, 7]), [np.float64(0.1), np.float64(7)]:
            for predicate in "in w", "x in w", "not (not in w)", "not x not in w", "abs in w", "(x) in w or i < 0":
                self.same(gcompact.compact(self.put(array), predicate, params={"w": wanted}), np.float32([7]))
        self.same(gcompact.compact(self.put(array), "in w", params={"w": [0.1, 7]}), np.float32([0.1, 7]))
        large = {"id": self.put(np.array([2**62, 2**62 + 1])), "v": self.put(np.ones(2, "f4"))}
        self.same(gcompact.index(large, "id + (v < 0) in w", params={"w": np.array([2**62 + 1])}), np.array([1]))


class Bounds(InHome):
    def test_any_comparison_with_a_typed_bound_is_numpys(self):
        operands = ["a", "abs(a)", "v[1]", "d", "h", "n", "-a", "a + a", "(a)", "abs(d)", "max(a, d)", "a * t", "u"]
        bounds = [0.1, 0.7, -0.3, 3, 0, 1e-50, -1e-50, 1e-40, 2**24 + 1, 1e300, np.inf, np.nan]
        for bound in bounds:
            with np.errstate(all="ignore"):
                a = np.concatenate([around(bound, "f4"), around(bound, "f2")])
                data = {"a": a, "v": np.stack([a, a], 1), "d": np.resize(around(bound, "f8"), 14), "h": a.astype("f2")}
                data["n"] = np.arange(14) + (2**24 - 5 if bound > 9 else -5)
                params = {"t": np.float64(bound), "u": np.float64(np.float32(bound))}
                # NumPy 1 would round a scalar, but not an array.
                known = {**data, "v": data["v"].T, "max": np.maximum} | {k: np.full(14, v) for k, v in params.items()}
                for operand, order in product(operands, ["<", "<=", ">", ">=", "==", "!="]):
                    for predicate in f"{operand} {order} t", f"t{order}{operand}", f"~({operand} {order} -t)":
                        expected = eval(predicate, known)
                        self.same(gcompact.mask(data, predicate, params=params), expected, (bound, predicate))


class Rounded:
    def test_a_numpy_scalar_is_rounded_as_pytorch_rounds_it(self):
        tensor, t = self.put(around(0.1, "f4")), np.float64(0.1)
        self.assertTrue(gcompact.mask(tensor, "> t", params={"t": t}).equal(tensor > t))


class Refusals(InHome):
    def refused(self, value, words):
        for predicate in "x > t", "x in t":
            self.assertRaisesRegex(TypeError, words, gcompact.count, np.arange(3), predicate, params={"t": value})

    def test_values_that_are_not_plain_numbers(self):
        for value in np.datetime64(1, "ns"), np.timedelta64(1, "ns"), np.zeros(1, "i4,i4")[0], np.longdouble(1):
            for given in value, np.array([value]), [1, value]:
                self.refused(given, "plain numbers")
        self.refused(np.ones((2, 1)), "one column")

    def test_a_data_frame(self):
        frame = installed("pandas").DataFrame([[2, 5]])
        self.refused(frame, "one column")
        self.refused(frame[0].astype("M8[ns]"), "plain numbers")
        self.same(gcompact.compact(np.arange(9), "x in t", params={"t": frame[1]}), [5])

    def test_an_error_points_into_the_callers_text(self):
        with self.assertRaisesRegex(gcompact.PredicateError, r"x > t and y\n +\^"):
            gcompact.count(np.ones(2, "f4"), "x > t and y", params={"t": np.float64(0.1)})


globals().update(in_homes(Typed, ["numpy", "cupy-gpu", "jax"]))
globals().update(in_homes(Rounded, ["torch"]))
