"""Lists, powers, complex numbers, prev and libm's functions, against NumPy."""

import numpy as np
from numpy import inf, nan
from support import CPU_KERNELS, KERNELS, Case
from test_oracle import COUNT, TYPES, Oracle, before, records, values


class OnEveryKernel(Oracle):
    def test_long_lists_in_each_type(self):
        for name, code in TYPES.items():
            x = values(code)
            wanted = np.random.default_rng(2).choice(x[np.isfinite(x)], 60 if x.itemsize == 1 else 900)
            spellings = [*map(repr, wanted.tolist()), "0", "-1e300", "1e300"]
            keep = np.isin(x, wanted) | (x == 0)
            self.expect_kept(name, x, f"in @{self.write(name, chr(10).join(spellings))}", keep)
            self.expect_kept(name, x, f"not in ({', '.join(spellings)})", ~keep)
        self.check()

    def test_lists_with_expressions(self):
        x, i, wanted = values("<i2").astype(int), np.arange(COUNT), range(-90, 90, 3)
        items = ", ".join(map(str, wanted))
        for predicate, keep in {
            f"x * 3 + i % 2 in ({items})": np.isin(x * 3 + i % 2, wanted),
            f"x in ({items}, i % 5)": np.isin(x, wanted) | (x == i % 5),
            f"prev(x) not in ({items})": ~np.isin(before(x.astype(float)), wanted),
        }.items():
            self.expect_kept("i16", values("<i2"), predicate, keep)
        self.check()

    def test_a_square_is_a_product_in_f64(self):
        for name in ["i64", "u8", "f16", "f32", "f64"]:
            x = values(TYPES[name])
            wide = x.astype(float)
            self.expect_kept(name, x, "-x**2 < -3 and isfinite(x ** 2)", (wide * wide > 3) & np.isfinite(wide * wide))
        self.check()

    def test_constants_are_folded_as_in_python(self):
        x = np.array([2**63 - 1, 512, 64, -4, 3, 0], "<i8")
        for constant in [
            "2**63 - 1",
            "2**3**2",
            "(2**3)**2",
            "-2**2",
            "2**-1 * 6",
            "log2(8)",
            "hypot(0, exp(0), 0) - 1",
        ]:
            value = eval(constant, {"log2": np.log2, "exp": np.exp, "hypot": lambda *parts: sum(parts)})
            self.expect_kept("i64", x, f"x == {constant}", x == value)
        self.check()

    def test_magnitudes(self):
        for name, part, zero, bound in [
            ("c64", "<f4", 0, 2.5),
            ("c128be", ">f8", 0, 2.5),
            ("ci8", "i1", 0, 5),
            ("cu8", "u1", 127.5, 150),
            ("ci16", "<i2", 0, 32768),
        ]:
            array = records([("re", part), ("im", part)])
            re, im = (array[which].astype(float) - zero for which in ["re", "im"])
            size = np.sqrt(re * re + im * im)
            self.expect_kept(name, array, f"abs >= {bound} and re < im", (size >= bound) & (re < im))
            self.expect_kept(name, array, "abs(x) > prev(abs)", size > before(size))
            self.expect_kept(f"z:{name}", array, f"abs(z) == {bound} or isinf(abs)", (size == bound) | np.isinf(size))
        both = records([("t", "u1"), ("a", "i1", 2), ("b", ">i2", 2)])
        a, b = ((both[name].astype(int) ** 2).sum(1) for name in "ab")
        self.expect_kept("t:u8,a:ci8,b:ci16be", both, "abs(a) > abs(b) or t == 1", (a > b) | (both["t"] == 1))
        self.check()

    def test_prev_of_an_expression(self):
        both, i = records([("a", "<f8"), ("b", "<i2")]), np.arange(COUNT)
        a, b = both["a"], both["b"]
        for predicate, keep in {
            "a * b > prev(a * b)": a * b > before(a * b),
            "b > 0 and not prev(b > 0)": (b > 0) & ~np.r_[False, b[:-1] > 0],
            "prev(i % 3 + b) == 2": before(i % 3 + b + 0.0) == 2,
            "prev(index()) >= -5": i > 0,
        }.items():
            self.expect_kept("a:f64,b:i16", both, predicate, keep)
        self.check()

    def test_index_where_a_field_hides_i(self):
        array = records([("i", "<i2"), ("index", "<i2")])
        keep = np.arange(COUNT) % 7 == array["i"] + array["index"].astype(int)
        self.expect_kept("i:i16,index:i16", array, "index() % 7 == i + index", keep)
        self.check()


class FromLibm(Case):
    def test_each_is_computed_in_f64(self):
        self.enterContext(np.errstate(all="ignore"))
        array = np.zeros(COUNT, [("a", "<f4"), ("b", "<i2"), ("want", "<f8")])
        array["a"], array["b"] = values("<f4"), values("<i2")
        a, b = array["a"].astype(float), array["b"].astype(float)
        for call, array["want"] in {
            "log(a)": np.log(a),
            "log2(b)": np.log2(b),
            "log10(a)": np.log10(a),
            "exp(a)": np.exp(a),
            "hypot(a, b)": np.hypot(a, b),
            "hypot(b, 3, b)": np.hypot(np.hypot(b, 3), b),
            "atan2(a, b)": np.arctan2(a, b),
            "a ** b": a**b,
            "2 ** -b": 2**-b,
            "b ** 0.1": b**0.1,
        }.items():
            # NumPy's own functions may differ from libm's in the last place.
            close = f"abs({call} - want) <= 1e-15 * abs(want) < inf or {call} == want or isnan({call}) and isnan(want)"
            for kernel in filter(CPU_KERNELS.__contains__, [*KERNELS, "scalar"]):
                job = ["-f", "raw", "-t", "a:f32,b:i16,want:f64", "-k", kernel, "-c", "-p", close]
                self.assertEqual(int(self.output(*job, stdin=array.tobytes())), COUNT, call)

    def test_on_text(self):
        table = "P,log\n1e-9,1\n0.5,2\n0,3\nNA,4\n5.0118723362727e-8,5\n5.0118723362728e-8,6\n"
        self.assertEqual(self.output("-p", "-log10(P) > 7.3", "-s", "log", stdin=table), b"log\n1\n3\n5\n")

    def test_the_first_element_has_nothing_before_it(self):
        data = np.array([inf, 1, nan]).tobytes()
        for predicate in ["prev ** 0 == 1", "isinf(hypot(prev, inf))"]:
            self.assertEqual(self.output("-f", "raw", "-t", "f64", "-c", "-p", predicate, stdin=data), b"2\n")

    def test_a_gpu_is_refused_with_the_reason(self):
        for choice, call in [(["-b", "gpu"], "log10(x)"), (["-k", "fused"], "x ** 3"), (["-k", "blelloch"], "exp(x)")]:
            self.refusal(*choice, "-p", f"{call} > x", stdin="1", status=2, naming=["only on the CPU", "--backend cpu"])

    def test_auto_stays_on_the_cpu(self):
        run = self.launch("--stats", "-p", "log(x) > 1 / x", stdin="1 3")
        self.assertEqual(run.stdout, b"3\n")
        self.assertRegex(run.stderr.decode(), "only on the CPU|no GPU kernels")


class Slips(Case):
    def test_each_has_a_remedy(self):
        for type_name, predicate, remedy in [
            ("c64", "x > 1", "abs(x)"),
            ("k:u8,z:ci8", "z > 1", "abs(z)"),
            ("f32", "x ^ 2 > 1", "**"),
            ("f32", "pow(x, 3) > 1", "**"),
            ("f32", "log(x, 10) > 1", "one argument"),
            ("f32", "atan2(x) > 1", "atan2(a, b)"),
            ("f32", "log > 1", "brackets"),
            ("f32", "prev(x - prev) > 1", "inside prev"),
        ]:
            self.refusal("-f", "raw", "-t", type_name, "-p", predicate, status=2, naming=[remedy, "^"])
