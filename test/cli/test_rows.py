"""Reductions, slices, random() and the solved functions, against NumPy, through every kernel.

NumPy adds in another order, so the numbers that are summed are multiples of a power of two, whose sums are exact.
"""

import io
import os
import random

import ml_dtypes
import numpy as np
from support import STRIDE
from test_byte_floats import TYPES as BYTE_FLOATS
from test_oracle import COMPARISONS, TYPES, Oracle, values

JOBS = 150 // STRIDE
DTYPES = {
    **{name: np.dtype(code) for name, code in TYPES.items()},
    **{f"{name}be": np.dtype(f">{TYPES[name]}") for name in ["i16", "u32", "f16", "f32", "f64"]},
    "bf16": np.dtype(ml_dtypes.bfloat16),
    **{name: np.dtype(getattr(ml_dtypes, long_name)) for name, long_name, _ in BYTE_FLOATS},
}
# Either side of where a row is unrolled, gets more lanes, and is cut into pieces.
WIDTHS = [2, 3, 4, 8, 9, 17, 25, 64, 100, 768, 1025, 16385, 40000]


def uniform(count, seed=0):
    """SplitMix64."""
    z = np.uint64(seed % 2**64) + np.arange(1, count + 1, dtype="u8") * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ z >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> 27) * np.uint64(0x94D049BB133111EB)
    return ((z ^ z >> 31) >> 11) / 2**53


def sigmoid(v):
    return 1 / (1 + np.exp(-v))


def saved(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def matrix(dtype, rows, width, rng):
    """Small numbers. Peaks, dips and NaNs are so rare that rows of any width differ in them."""
    is_float = dtype.kind not in "iu"
    numbers = rng.integers(-12, 13, (rows, width)) / (4 if is_float else 3)
    for value, in_a_row in [(16, 0.5), (8, 0.5), (-8, 0.5), *[(np.nan, 0.15), (np.inf, 0.1)] * is_float]:
        numbers[rng.random((rows, width)) < in_a_row / width] = value
    return (abs(numbers) if dtype.kind == "u" else numbers).astype(dtype)


def widened(array):
    kind = array.dtype.kind
    return array.astype("u8" if kind == "u" and array.itemsize == 8 else "i8" if kind in "iub" else "f8")


REDUCTIONS = {
    "sum": lambda v: widened(v).sum(1),
    "mean": lambda v: v.astype("f8").sum(1) / v.shape[1],
    "norm": lambda v: np.sqrt((v.astype("f8") ** 2).sum(1)),
    "min": lambda v: widened(v).min(1),
    "max": lambda v: widened(v).max(1),
}
# Of the vectors a and b, and the single number k.
NUMBERS = {
    "{a}": lambda a, b, k: a,
    "abs({a})": lambda a, b, k: abs(a),
    "{a} * {b}": lambda a, b, k: a * b,
    "{a} * 2 + {k}": lambda a, b, k: a * 2 + k,
    "max({a}, {b}) - min({a}, {b})": lambda a, b, k: np.maximum(a, b) - np.minimum(a, b),
    "{a} != 0": lambda a, b, k: a != 0,
    "{a} > {b}": lambda a, b, k: a > b,
    "{a} in (1, 2, 8)": lambda a, b, k: np.isin(a, (1, 2, 8)),
}
RARE_TESTS = {
    "{a} > 5": lambda a, b, k: a > 5,
    "not isfinite({a}) or {b} == 8": lambda a, b, k: ~np.isfinite(a) | (b == 8),
    "5 < abs({a}) <= 8": lambda a, b, k: (abs(a) > 5) & (abs(a) <= 8),
    "{a} > {b} + 9": lambda a, b, k: a > b + 9,
    "{a} > {k} + 7": lambda a, b, k: a > k + 7,
    "sigmoid({a}) > 0.999": lambda a, b, k: sigmoid(a.astype("f8")) > 0.999,
    "log2({a}) >= 3": lambda a, b, k: a >= 8,
}
SOLVED = {
    "sigmoid({})": sigmoid,
    "exp({})": np.exp,
    "log({})": np.log,
    "log2({})": np.log2,
    "-log10({})": lambda v: -np.log10(v),
    "2 * log(1 + exp({}))": lambda v: 2 * np.log(1 + np.exp(v)),
}


class Drawing:
    """Draws predicates on named matrices, each as its text and NumPy's verdicts."""

    def __init__(self, draw, matrices, number):
        self.draw, self.number = draw, number
        self.matrices = {name: widened(array) for name, array in matrices.items()}
        self.rows, self.width = next(iter(matrices.values())).shape

    def vector(self, length):
        name, array = self.draw.choice(list(self.matrices.items()))
        if length == self.width:
            return name + self.draw.choice(["", "", "[:]", f"[:{length + 5}]"]), array
        start = self.draw.choice([0, self.width - length, self.draw.randrange(self.width - length)])
        end = start + length
        first = self.draw.choice([start or "", start - self.width])
        last = self.draw.choice([end, end - self.width or ""])
        return f"{name}[{first}:{last}]", array[:, start:end]

    def body(self, forms):
        length = self.draw.choice([self.width, self.width, self.draw.randint(1, self.width)])
        (a_text, a), (b_text, b) = self.vector(length), self.vector(length)
        form, compute = self.draw.choice(list(forms.items()))
        k_text, k = self.number
        return form.format(a=a_text, b=b_text, k=k_text), compute(a, b, widened(k)[:, None])

    def reduction(self, names=tuple(REDUCTIONS)):
        name, (text, items) = self.draw.choice(names), self.body(NUMBERS)
        return f"{name}({text})", REDUCTIONS[name](items)

    def comparison(self, text, results, is_exact=True):
        """With one of the results, or else halfway between two, since NumPy's functions are not libm's."""
        seen = np.unique(results[np.isfinite(results)]).tolist() or [0]
        at = len(seen) // 2
        constant = seen[at] if is_exact else (seen[at - 1] + seen[at]) / 2 if at else seen[0] + 0.3
        symbol = self.draw.choice(list(COMPARISONS)[: None if is_exact else 4])
        return f"{text} {symbol} {constant!r}", COMPARISONS[symbol](results, constant)

    def test(self):
        kind = self.draw.choice(["any", "all", "plain", "plain", "plain", "solved", "prev", "random"])
        if kind in ("any", "all"):
            text, found = self.body(RARE_TESTS)
            return (f"any({text})", found.any(1)) if kind == "any" else (f"all(not ({text}))", ~found.any(1))
        if kind == "random":
            seed = self.draw.randrange(2**40)
            return f"random({seed}) < 0.7", uniform(self.rows, seed) < 0.7
        text, results = self.reduction(["min", "max", "mean"] if kind == "solved" else list(REDUCTIONS))
        if kind == "prev":
            return f"(i > 0 and {text} > prev({text}))", np.r_[False, results[1:] > results[:-1]]
        if kind == "plain":
            return self.comparison(text, results)
        form, compute = self.draw.choice(list(SOLVED.items()))
        return self.comparison(form.format(text), compute(results.astype("f8")).round(9), is_exact=False)

    def predicate(self):
        text, keep = self.test()
        join = self.draw.choice([None, "and", "or"])
        if not join:
            return text, keep
        more, passes = self.test()
        return f"{text} {join} {more}", keep & passes if join == "and" else keep | passes


class RandomJobs(Oracle):
    """Each way to store rows gives its arguments, its matrices by name, one number of each row, and the elements."""

    def as_raw(self, name, a, _b):
        return ["-f", "raw", "-t", f"{name}[{a.shape[1]}]", self.file(a)], {"x": a, "$0": a}, ("$2", a[:, 1]), a

    def as_records(self, name, a, b):
        rows, width = a.shape
        table = np.zeros(rows, [("k", "u1"), ("a", a.dtype, width), ("pad", "V3"), ("b", b.dtype, width)])
        table["k"], table["a"], table["b"] = np.arange(rows) % 3, a, b
        layout = f"k:u8,a:{name}[{width}],pad[3],b:{name}[{width}]"
        return ["-f", "raw", "-t", layout, self.file(table)], {"a": a, "b": b}, ("k", table["k"]), table

    def as_npy(self, _name, a, _b):
        rows, width = a.shape
        shaped = a.reshape(rows, 1 + (width % 2 == 0), -1)
        path = self.write(f"{next(self.names)}.npy", saved(np.asarray(shaped, order=self.draw.choice("CF"))))
        return ["--rows", path], {"x": a}, ("x[-1]", a[:, -1]), a

    def as_members(self, _name, a, b):
        path = self.folder / f"{next(self.names)}.npz"
        np.savez(path, a=a, b=b, k=(k := np.arange(len(a), dtype="i2") % 3))
        return ["--together", path], {"a": a, "b": b}, ("k", k), None

    def as_text(self, _name, a, _b):
        path = self.write(f"{next(self.names)}.txt", "".join(" ".join(map(str, row)) + "\n" for row in a.tolist()))
        return ["--rows", "--no-header", path], {"$0": a.astype("f8")}, ("$1", a[:, 0].astype("f8")), None

    def add_job(self, name, width, rng):
        draw, dtype, rows = self.draw, DTYPES[name], min(max(60_000 // width, 12), 700)
        ways = [self.as_raw, self.as_records]
        ways += [self.as_npy, self.as_members] * (name.removesuffix("be") in TYPES)
        ways += [self.as_text] * (name in TYPES and width <= 1025)
        way = draw.choice(ways)
        arguments, matrices, number, elements = way(name, *(matrix(dtype, rows, width, rng) for _ in "ab"))
        predicate, keep = Drawing(draw, matrices, number).predicate()
        self.telling += keep.any() and not keep.all()
        if draw.random() < 0.3:
            keep &= (mask := rng.random(rows) < 0.7)
            arguments += ["--mask", self.write(f"{next(self.names)}.npy", saved(mask))]
        if draw.random() < 0.3:
            keep = ~keep
            arguments += ["-v"]
        if draw.random() < 0.3 and way != self.as_text:
            part = draw.randrange(3)
            keep &= np.isin(np.arange(rows), range(rows * part // 3, rows * (part + 1) // 3))
            arguments += ["--shard", f"{part + 1}/3"]
        if elements is None or draw.random() < 0.2:
            self.expect(np.flatnonzero(keep), "-p", predicate, *arguments, "-e", "index", "--to", "raw")
        else:
            self.expect(elements.view("u1").reshape(rows, -1)[keep], "-p", predicate, *arguments, "--to", "raw")

    def test_reductions_crossed_with_types_layouts_and_options(self):
        seed = int(os.environ.get("TEST_SEED", "20"))
        self.draw, self.telling, rng = random.Random(seed), 0, np.random.default_rng(seed)
        for job in range(JOBS):
            self.add_job(list(DTYPES)[job % len(DTYPES)], WIDTHS[job % len(WIDTHS)], rng)
        self.assertGreater(self.telling, 2 / 3 * JOBS, "too many predicates keep all or nothing")
        self.check()


class Rules(Oracle):
    def test_extremes_keep_their_type_and_integers_wrap(self):
        for name, width in zip(TYPES, [3, 20, 50, 7] * 3, strict=False):
            a = values(TYPES[name])[: 100 * width].reshape(100, width)
            for reduction in ["min", "max"] + ["sum"] * (a.dtype.kind != "f"):
                results = getattr(a, reduction)(1)
                constant = np.sort(results)[0 if a.dtype.kind == "f" else 50].item()
                predicate = f"{reduction} <= {constant!r}" if constant == constant else f"isnan({reduction})"
                keep = results <= constant if constant == constant else np.isnan(results)
                self.expect_kept(f"{name}[{width}]", a, predicate, keep)
        tenths = np.array([[0.1, 0], [0.2, 0.1]], "f4")
        self.expect_kept("f32[2]", tenths, "max == 0.1", [1, 0])
        self.check()

    def test_floats_are_summed_in_f64(self):
        a = np.ones((3, 40), "f4")
        a[:, 7] = [2**24, 2**25, 3e38]
        self.expect_kept("f32[40]", a, f"sum == {2**24 + 39}", [1, 0, 0])
        self.expect_kept("f32[40]", a, "1e38 < norm < 1e39", [0, 0, 1])
        self.check()

    def test_a_row_of_a_million(self):
        a = np.zeros((4, 10**6), "f2")
        a[1, -1], a[2, 0], a[3, 500_001] = np.nan, 3, -4
        for predicate, keep in [("all(isfinite)", [1, 0, 1, 1]), ("norm > 3", [0, 0, 0, 1]), ("max > 0", [0, 0, 1, 0])]:
            self.expect_kept("f16[1000000]", a, predicate, keep)
        self.check()

    def test_solved_functions_at_the_edges_of_each_type(self):
        for (name, code), (form, compute) in zip(TYPES.items(), [*SOLVED.items()] * 2, strict=False):
            x = values(code)
            results = compute(x.astype("f8"))
            self.expect_kept(name, x, f"{form.format('x')} > 0.6", results > 0.6)
            self.expect_kept(name, x, f"not -0.4 < {form.format('x')} <= 1.3", ~((results > -0.4) & (results <= 1.3)))
        self.check()

    def test_each_array_of_a_run_has_a_sample_of_its_own(self):
        x = np.arange(999, dtype="i4")
        path = self.file(x)
        for call, seed in [("random()", 0), ("random(-3)", -3), ("random(0xFFFFFFFFFFFFFFFF)", -1)]:
            samples = [x[uniform(999, seed + (k << 32)) < 0.1] for k in range(3)]
            self.expect(np.concatenate(samples), "-f", "raw", "-t", "i32", "-p", f"{call} < 0.1", path, path, path)
        self.check()

    def test_a_sub_array_of_one_item_is_a_vector(self):
        self.write("one.npy", saved(np.array([([1], 0), ([-2], 0), ([3], 0)], [("a", "f4", (1,)), ("k", "u1")])))
        for test in ["norm(a) > 1", "norm(a[:4]) > 1", "abs(a) > 1"]:
            self.assertEqual(self.output("-p", test, "one.npy", "-e", "index", "--to", "text"), b"1\n2\n")

    def test_a_table_leaves_out_an_unnamed_index(self):
        table = ",a,b\nfirst,1,2\nsecond,3,\nthird,4,5\n"
        self.expect(b",a,b\nthird,4,5\n", "-p", "sum($0) > 3", stdin=table)
        self.expect(b",a,b\nsecond,3,\n", "-p", "any(isnan($0))", stdin=table)
        self.expect(b"a,b\nA,G\n", "-p", "text(a) != text(b)", stdin='a,b\nA,G\nC,"C"\n')
        self.check()

    def test_refusals(self):
        np.save(self.folder / "flat.npy", np.arange(4.0))
        for predicate, words in [
            ("sum(a * b) > 0", "one length"),
            ("any(a > mean(a))", "can't hold another"),
            ("any(a > prev(k))", "can't hold prev"),
            ("sum(a[2:2]) > 0", "empty"),
            ("sum(k) > 0", "no vector"),
            ("norm(k[:3]) > 0", "$0["),
            ("a > 0", "reduce them"),
            ("random(k) < 0.5", "seed"),
        ]:
            self.refusal("-t", "k:u8,a:f32[3],b:f32[4]", "-p", predicate, status=2, naming=[words])
        self.refusal("-p", "norm(x[:2]) > 4", stdin="x,y\n3,4\n", status=2, naming=["$0["])
        self.assertEqual(self.output("-p", "norm($0[:2]) > 4", "-c", stdin="x,y\n3,4\n"), b"1\n")
        self.refusal("-p", "x > mean", "flat.npy", status=2, naming=["whole array"])
        self.refusal("-p", "x > mean(x)", stdin="1\n2\n", status=2, naming=["whole array"])
        self.refusal("-p", "max > 1", stdin="a,b\n1,2\n", status=2, naming=["max"])
