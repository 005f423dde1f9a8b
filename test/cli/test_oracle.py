"""The same jobs in NumPy 2, byte for byte, through every kernel.

A GPU run takes a while to start, so each job is rich in values and the jobs are few.
"""

import itertools
import operator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy import inf, nan
from support import KERNELS, Case

COUNT = 5003  # more than one tile or vector of any kernel, and a multiple of none
TYPES = {f"{kind}{8 * size}": f"{kind}{size}" for kind in "iuf" for size in (1, 2, 4, 8) if (kind, size) != ("f", 1)}
COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def values(dtype, seed=0):
    """A third each of random bits, small numbers and the type's edge cases."""
    dtype, rng = np.dtype(dtype), np.random.default_rng(seed)
    if dtype.kind == "f":
        limits = np.finfo(dtype)
        edges = [0.0, -0.0, 0.1, -0.1, inf, -inf, nan, limits.max, limits.min, limits.smallest_subnormal]
        small = rng.integers(-12, 13, COUNT) / 4
    else:
        limits = np.iinfo(dtype)
        edges = [0, 1, limits.min, limits.min + 1, limits.max - 1, limits.max, limits.max // 2 + 1]
        small = rng.integers(max(limits.min, -6), 7, COUNT)
    array = np.frombuffer(rng.bytes(COUNT * dtype.itemsize), dtype).copy()
    source = rng.integers(3, size=COUNT)
    array[source == 1] = small[source == 1]
    array[source == 2] = rng.choice(np.array(edges, dtype), COUNT)[source == 2]
    return array


def records(dtype):
    """Padding holds random bytes too, since it must come out unchanged."""
    dtype = np.dtype(dtype)
    array = np.frombuffer(bytearray(np.random.default_rng(1).bytes(COUNT * dtype.itemsize)), dtype)
    for seed, name in enumerate(dtype.names):
        base, shape = dtype[name].base, dtype[name].shape
        if base.kind != "V":
            array[name] = np.resize(values(base, seed), (COUNT, *shape))
    return array


def before(array):
    return np.r_[np.array([nan], array.dtype), array[:-1]]


ROWS_TOO_LONG_TO_FUSE = (
    b"gcompact: warning: the fused kernel takes three steps, not one: "
    b"the tested fields are too many or too long to hold in the GPU's shared memory\n"
)


class Oracle(Case):
    def setUp(self):
        super().setUp()
        self.enterContext(np.errstate(all="ignore"))
        self.jobs = []
        self.names = (f"{number}.bin" for number in itertools.count())

    def file(self, array):
        return self.write(next(self.names), array.tobytes())

    def expect(self, expected, *arguments, rejects=None, stdin=b""):
        expected = expected if isinstance(expected, bytes) else expected.tobytes()
        self.jobs.append((expected, rejects, arguments, stdin))

    def expect_kept(self, type_text, array, predicate, keep, *options):
        self.expect(
            array[np.asarray(keep, bool)], "-f", "raw", "-t", type_text, "-p", predicate, *options, self.file(array)
        )

    def run_job(self, number, kernel):
        _, rejects, arguments, stdin = self.jobs[number]
        rejects_path = self.folder / f"rejects-{number}-{kernel}"
        # Every other job is cut into chunks, so that `i`, `prev`, masks and offsets must cross them.
        options = ["-j", 3, "--chunk-size", 4000] if number % 2 else []
        options += [] if rejects is None else ["--rejects", rejects_path]
        run = self.launch("-k", kernel, *options, *arguments, stdin=stdin)
        return run, rejects_path

    def check(self):
        runs = list(itertools.product(range(len(self.jobs)), KERNELS))
        self.assertTrue(runs)
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(lambda pair: self.run_job(*pair), runs))
        for (number, kernel), (run, rejects_path) in zip(runs, results, strict=True):
            expected, rejects, arguments, _ = self.jobs[number]
            with self.subTest(" ".join(map(str, arguments)), kernel=kernel):
                self.assertEqual((run.returncode, run.stderr.removeprefix(ROWS_TOO_LONG_TO_FUSE)), (0, b""))
                self.assertTrue(run.stdout == expected, f"{len(run.stdout)} bytes differ from NumPy's {len(expected)}")
                if rejects is not None:
                    self.assertTrue(rejects_path.read_bytes() == rejects.tobytes(), "the rejects differ")


class SameAsNumPy(Oracle):
    def test_comparisons_in_each_type_and_byte_order(self):
        comparisons = itertools.cycle([*COMPARISONS.items(), ("!=", operator.ne)])
        for (name, code), (suffix, order) in itertools.product(TYPES.items(), [("", "<"), ("be", ">")]):
            x, (symbol, compare) = values(order + code), next(comparisons)
            constant = {"f": 0.1 if suffix else 0.0, "i": -3, "u": 3}[code[0]]
            self.expect_kept(name + suffix, x, f"{symbol} {constant}", compare(x, constant))
        self.check()

    def test_bf16_is_the_top_half_of_an_f32(self):
        bits = np.arange(1 << 16, dtype="<u2")
        x = (bits.astype("<u4") << 16).view("<f4")
        self.expect_kept("bf16", bits, "-1.5 < x <= 3", (x > -1.5) & (x <= 3))
        self.expect_kept("bf16", bits, "x * x > 2 or isnan", (x * x > 2) | np.isnan(x))
        self.check()

    def test_short_forms_and_logic(self):
        x, i = values("<f4"), np.arange(COUNT)
        for predicate, keep in {
            ">0 and <2 or = -1": (x > 0) & (x < 2) | (x == -1),
            "!(x > 0) && x != -1 || x == 2": ~(x > 0) & (x != -1) | (x == 2),
            "((x > 0) & ~(x > 2) | (x < -2)) ^ (i < 99)": ((x > 0) & ~(x > 2) | (x < -2)) ^ (i < 99),
            "not in (0.1, 2, inf)": ~np.isin(x, np.float32([0.1, 2, inf])),
            "isnan or isinf": ~np.isfinite(x),
            "isfinite and abs > 2.5": np.isfinite(x) & (abs(x) > 2.5),
            "x": x != 0,
            "x != prev": x != before(x),
            "x - prev(x) > 1 or i % 7 == 3": (x - before(x) > 1) | (i % 7 == 3),
            "true and not false": np.ones(COUNT),
            "x > inf": np.zeros(COUNT),
        }.items():
            self.expect_kept("f32", x, predicate, keep)
        self.expect_kept("f32", x, ">0", ~((x > 0) & (i >= 10)), "-p", "i >= 10", "-v")
        self.expect(x[x != 0], "-f", "raw", "-t", "f32", stdin=x.tobytes())
        self.check()

    def test_float_arithmetic(self):
        for name in ("f32", "f64"):
            both = records([("a", TYPES[name]), ("b", TYPES[name])])
            a, b = both["a"], both["b"]
            for predicate, keep in {
                "a * 0.1 + b - b == a * 0.1": a * 0.1 + b - b == a * 0.1,
                "a * b - a * b == 0 and a / b * b != a": (a * b - a * b == 0) & (a / b * b != a),
                "a % b > 0.5 or 1 / (a % -b) == -inf": (a % b > 0.5) | (1 / (a % -b) == -inf),
                "sqrt(a) * sqrt(a) == a": np.sqrt(a) * np.sqrt(a) == a,
                "floor(a) < ceil(-b) <= abs(a)": (np.floor(a) < np.ceil(-b)) & (np.ceil(-b) <= abs(a)),
                "min(a, b, 2) < 1 or max(a, 0.1) == 0.1": (np.minimum(a, b) < 1) | (np.maximum(a, 0.1) == 0.1),
            }.items():
                self.expect_kept(f"a:{name},b:{name}", both, predicate, keep)
        self.check()

    def test_integer_arithmetic(self):
        for name in ("i64", "u64"):
            both = records([("a", TYPES[name]), ("b", TYPES[name])])
            a, b = both["a"], both["b"]
            for predicate, keep in {
                "a * 3 + 1 > b - 2 * a": a * 3 + 1 > b - 2 * a,
                "a % b > 1 or a % 5 == 4": (a % b > 1) | (a % 5 == 4),
                "a / b > 0.5": a / b > 0.5,
                "a | b ^ 6 & ~a << 1 > b": a | b ^ 6 & ~a << 1 > b,
                "a << b > a >> b": a << b > a >> b,
                "min(a, b) < max(-a, abs(b), 3)": np.minimum(a, b) < np.maximum(np.maximum(-a, abs(b)), 3),
            }.items():
                self.expect_kept(f"a:{name},b:{name}", both, predicate, keep)
        self.check()

    def test_mixed_types(self):
        mixed = records([("s", "<i8"), ("u", ">u8"), ("n", "<i4"), ("h", "<f2"), ("f", ">f4"), ("d", "<f8")])
        s, u, n, h, f, d = (mixed[name] for name in "sunhfd")
        for predicate, keep in {
            "s < u": s < u,
            "u <= n or s == u": (u <= n) | (s == u),
            "n * f >= d": n * f >= d,
            "s == d or u > f": (s == d) | (u > f),
            "h + f > 0.1 or f == d": (h + f > 0.1) | (f == d),
            "n & 0xFF in (1, 255) or sqrt(n) > 2": np.isin(n & 0xFF, (1, 255)) | (np.sqrt(n) > 2),
            "n >= 2.5 or u == 18446744073709551615": (n >= 2.5) | (u == 18446744073709551615),
            "u > -3 and n < 1e10 and n != 4294967295": np.ones(COUNT),
        }.items():
            self.expect_kept("s:i64,u:u64be,n:i32,h:f16,f:f32be,d:f64", mixed, predicate, keep)
        self.check()

    def test_records(self):
        for type_text, dtype, predicate, keep in [
            ("u8[3]", [("v", "u1", 3)], "$1 > $3", lambda r: r["v"][:, 0] > r["v"][:, 2]),
            ("t:u64,c:u8,e:f32", "u8,u1,f4", "c < 4 and e > 0", lambda r: (r["f1"] < 4) & (r["f2"] > 0)),
            ("i16be,pad[1],f64", ">i2,V1,f8", "$2 > prev($2)", lambda r: r["f2"] > before(r["f2"])),
            ("id:u32,pos:f32[4]", "u4,4f4", "pos[1] < $5", lambda r: r["f1"][:, 1] < r["f1"][:, 3]),
            ("pad[2017],last:f64be", "V2017,>f8", "LAST >= 2", lambda r: r["f1"] >= 2),
            ("c64", "f4,f4", "re * re + im * im < 4", lambda r: r["f0"] * r["f0"] + r["f1"] * r["f1"] < 4),
            ("k:u8,z:c128be", "u1,>f8,>f8", "z.im < 0", lambda r: r["f2"] < 0),
            ("i:i8,x:i8,abs:i8", "i1,i1,i1", "i < x or abs", lambda r: (r["f0"] < r["f1"]) | (r["f2"] != 0)),
        ]:
            array = records(dtype)
            arguments = ["-f", "raw", "-t", type_text, "-p", predicate, self.file(array)]
            self.expect(array[keep(array)], *arguments, rejects=array[~keep(array)])
        self.check()

    def test_selections_out(self):
        bytes_, events = values("u1"), records("u8,u1,f4")
        for type_text, array, options, keep in [
            ("u8", bytes_, ["-p", "> 5"], bytes_ > 5),
            ("u64,u8,f32", events, ["-v", "-p", "$3 * 2 > 1"], ~(events["f2"] * 2 > 1)),
        ]:
            arguments = ["-f", "raw", "-t", type_text, *options, self.file(array)]
            self.expect(np.flatnonzero(keep), "-e", "index", *arguments, rejects=array[~keep])
            self.expect(keep, "-e", "mask", *arguments)
            self.expect(b"%d\n" % keep.sum(), "-e", "count", *arguments, rejects=array[~keep])
            self.expect(np.cumsum(keep) - keep, "-e", "scan", *arguments)
            self.expect(array[keep], *arguments, rejects=array[~keep])
        self.check()

    def test_selections_in(self):
        x, flags = values("<i2"), values("u1", seed=5) & 0x81
        arguments, keep = ["-f", "raw", "-t", "i16", self.file(x)], flags != 0
        as_text = " ".join(map(str, flags)).encode()
        np.save(self.folder / "mask.npy", keep)
        self.expect(x[keep], *arguments, "--mask", self.file(flags))
        self.expect(x[keep], *arguments, "--mask", "-", stdin=flags.tobytes(), rejects=x[~keep])
        self.expect(x[keep & (x < 0)], *arguments, "--mask", "-", "-p", "<0", stdin=as_text)
        self.expect(x[~(keep & (x % 3 == 1))], *arguments, "--mask", "mask.npy", "-p", "x % 3 == 1", "-v")
        self.expect(np.cumsum(keep) - keep, *arguments, "--mask", "mask.npy", "-e", "scan")
        self.expect(x[:4000][keep[:4000]], *arguments, "--mask", self.file(flags[:4000]), "--limit", 4000)
        self.check()

    def test_windows(self):
        x = values("<f8")
        keep, framed = x > 0, b"odd" + x.tobytes() + b"tail"
        arguments = ["-t", "f64", "-p", ">0", "--skip-bytes", 3]
        path = self.write("framed.bin", framed)
        self.expect(x[keep], *arguments, "--limit", COUNT, path)
        self.expect(np.flatnonzero(keep[:3001]), *arguments, "--limit", 3001, "-e", "index", stdin=framed)
        self.expect(b"", *arguments, "--limit", 0, path)

        end = np.flatnonzero(keep)[999] + 1
        x, keep, arguments = x[:end], keep[:end], [*arguments, "-m", 1000, path]
        self.expect(x[keep], *arguments, rejects=x[~keep])
        self.expect(keep, *arguments, "-e", "mask")
        self.expect(np.cumsum(keep) - keep, *arguments, "-e", "scan")
        self.expect(b"1000\n", *arguments, "-c")
        self.check()

    def test_text(self):
        x = values("<f8")
        lines = np.array([b"%r\n" % number for number in x.tolist()])
        path = self.write("numbers.txt", b"".join(lines))
        self.expect(b"".join(lines[x >= 0.1]), "-p", ">= 0.1", path)
        self.expect(x[x * 3 > before(x)], "-p", "x * 3 > prev", "--to", "raw", path)
        self.check()


class UnlikeNumPy(Oracle):
    """Each case gives what gcompact keeps, and what NumPy would keep in its place."""

    def differ(self, type_name, numbers, predicate, ours, numpys):
        x = np.array(numbers, TYPES[type_name])
        self.assertNotEqual(np.asarray(numpys(x), bool).tolist(), list(map(bool, ours)), predicate)
        self.expect_kept(type_name, x, predicate, ours)

    def test_constants_that_would_round_to_infinity_or_zero_compare_exactly(self):
        self.differ("f32", [3e38, inf], "> 1e39", [0, 1], lambda x: x > 1e39)
        self.differ("f32", [0, 1e-45], ">= 1e-60", [0, 1], lambda x: x >= 1e-60)
        self.differ("f16", [65504, inf], "== 70000", [0, 0], lambda x: x == 70000)
        self.check()

    def test_integers_compare_exactly_with_float_constants(self):
        self.differ("i64", [2**53, 2**53 + 1], "> 9007199254740992.0", [0, 1], lambda x: x > 2.0**53)
        self.differ("u64", [2**64 - 1], "< 18446744073709551616.0", [1], lambda x: x < 2.0**64)
        self.check()

    def test_integer_arithmetic_has_64_bits(self):
        self.differ("i16", [-32768, 5], "abs(x) > 100", [1, 0], lambda x: abs(x) > 100)
        self.differ("u8", [200, 20], "x + x > 255", [1, 0], lambda x: x + x > 255)
        self.differ("u8", [0, 9], "x - 1 < 0", [1, 0], lambda x: x - 1 < 0)
        self.differ("u16", [0, 9], "~x == -1", [1, 0], lambda x: ~x == -1)
        self.differ("i32", [1, 0], "x << 40", [1, 0], lambda x: x << 40)
        self.check()

    def test_u64_with_i64_stays_an_integer(self):
        big = [2**63, 2**63 + 1]
        self.differ("u64", big, "(x + i) % 4 == 2", [0, 1], lambda x: (x + np.arange(2)) % 4 == 2)
        self.check()

    def test_f16_arithmetic_is_done_in_f32(self):
        self.differ("f16", [300, inf], "isfinite(x * x)", [1, 0], lambda x: np.isfinite(x * x))
        self.differ("f16", [2048, 4096], "x + 1 > x", [1, 1], lambda x: x + 1 > x)
        self.check()

    def test_small_integers_meet_floats_in_f64(self):
        self.differ("u8", [2, 4], "sqrt(x) == sqrt(2)", [1, 0], lambda x: np.sqrt(x) == np.sqrt(2))
        self.differ("f32", [3e38, inf], "isinf((x > 0) * x * 2)", [0, 1], lambda x: np.isinf((x > 0) * x * 2))
        self.check()

    def test_comparisons_add_up_as_integers(self):
        self.differ("i32", [1, 9], "(x > 0) + (x > 5) == 2", [0, 1], lambda x: (x > 0) + (x > 5) == 2)
        self.check()

    def test_members_of_a_list_take_the_precision_of_the_float(self):
        self.differ("f32", [0.1, 0.3], "in (0.1, 0.2)", [1, 0], lambda x: np.isin(x, (0.1, 0.2)))
        self.check()

    def test_prev_of_the_first_integer_is_nan(self):
        self.differ("i32", [7, 7, 8, 7], "x != prev", [1, 0, 1, 1], lambda x: x != np.roll(x, 1))
        self.differ("u8", [0, 0, 0], "x - prev(x) < 1", [0, 1, 1], lambda x: np.diff(x, prepend=0) < 1)
        self.check()
