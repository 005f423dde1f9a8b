"""--emit summary, against NumPy's extremes and a mean worked out in fractions."""

import gzip
import itertools
from fractions import Fraction

import numpy as np
from numpy import inf, nan
from support import KERNELS, Case
from test_chosen_fields import DTYPE, TYPE, saved
from test_oracle import COUNT, TYPES, records, values

WAYS = [[], ["-j", 3, "--chunk-size", 4000], ["-j", 2, "--chunk-size", 100]]


def row(name, column):
    """Python's integers and floats compare exactly."""
    numbers = [value for value in np.asarray(column).tolist() if value == value]
    counts = [name, len(column), len(column) - len(numbers)]
    if not numbers:
        return [*counts, "nan", "nan", "nan"]
    least, greatest = min(numbers), max(numbers)
    is_finite = -inf < least and greatest < inf
    mean = float(sum(map(Fraction, numbers)) / len(numbers)) if is_finite else least + greatest
    return [*counts, least, greatest, mean if mean == mean else "nan"]


def number(text, dtype):
    if text == "nan":
        return text
    if dtype.kind == "f":
        return dtype.type(text).item()
    return int(text) if text.lstrip("-").isdigit() else float(text)


class Summary(Case):
    def check(self, columns, *arguments, **options):
        ways = itertools.product(KERNELS, WAYS)
        texts = {self.output("-e", "summary", "-k", kernel, *way, *arguments, **options) for kernel, way in ways}
        self.assertEqual(len(texts), 1, texts)
        heading, *lines = [line.split("\t") for line in texts.pop().decode().splitlines()]
        self.assertEqual(heading, ["field", "count", "nan", "min", "max", "mean"])
        got = []
        for (name, count, nans, least, greatest, mean), column in zip(lines, columns.values(), strict=True):
            extremes = [number(text, column.dtype) for text in (least, greatest)]
            got.append([name, int(count), int(nans), *extremes, number(mean, np.dtype("f8"))])
        self.assertEqual(got, [row(*pair) for pair in columns.items()], arguments)

    def test_each_type_and_byte_order(self):
        for (name, code), (suffix, order) in itertools.product(TYPES.items(), [("", "<"), ("be", ">")]):
            x = values(order + code)
            source = ["-f", "raw", "-t", name + suffix, self.write("a", x.tobytes())]
            self.check({"x": x}, *source)
            if code[0] == "f":
                self.check({"x": x[~np.isinf(x)]}, *source, "-p", "not isinf")
                self.check({"x": x[x > 0]}, *source, "-p", ">0")

    def test_bf16_and_bool(self):
        x = (np.arange(-3000, 2000) % 128 / 2).astype("f4")
        halves = (x.view("u4") >> 16).astype("u2")
        self.check({"x": x}, "-f", "raw", "-t", "bf16", stdin=halves.tobytes())
        self.check({"x": (x > 9).astype("u1")}, stdin=saved(x > 9))

    def test_short_floats_of_any_spread(self):
        rng = np.random.default_rng(4)
        for name, fraction_bits, spreads in ("f16", 10, (0, 20, 30)), ("bf16", 7, (0, 23, 32, 33, 60)):
            for spread, signs in itertools.product(spreads, [[0], [1], [0, 1]]):
                exponents = rng.choice([1, max(spread, 1), min(spread + 1, 30 if name == "f16" else 254)], 5000)
                exponents += 254 - exponents.max() if spread == 23 else 0
                bits = (
                    rng.choice(signs, 5000) << 15
                    | exponents << fraction_bits
                    | rng.integers(1 << fraction_bits, size=5000)
                )
                bits = np.where(rng.random(5000) < 0.1, bits & (0x8000 if spread in (0, 23) else 0x8003), bits).astype(
                    "u2"
                )
                x = bits.view("f2") if name == "f16" else (bits.astype("u4") << 16).view("f4")
                for kernel in KERNELS:
                    text = self.output("-f", "raw", "-t", name, "-e", "summary", "-k", kernel, stdin=bits.tobytes())
                    self.assertEqual(float(text.split()[-1]), row("x", x)[-1], (name, spread, signs))

    def test_the_mean_loses_nothing(self):
        rng = np.random.default_rng(3)
        for dtype, exponents in [("f4", (-149, 125)), ("f8", (-1074, 1021))]:
            for low, high in [exponents, (0, 1), (-40, 0), (-90, 0), (exponents[0], exponents[0] + 30)]:
                x = np.ldexp(rng.standard_normal(9000).clip(-3, 3), rng.integers(low, high, 9000)).astype(dtype)
                self.check({"x": x}, stdin=saved(x))
                cancelling = rng.permutation(np.r_[x, -x[1:]])
                self.check({"x": cancelling}, stdin=saved(cancelling))
            for extreme in [np.finfo(dtype).max, np.finfo(dtype).min, np.finfo(dtype).smallest_subnormal]:
                x = np.full(9000, extreme, dtype)
                self.check({"x": x}, stdin=saved(x))

    def test_nothing_left_and_zeros_of_both_signs(self):
        for x in [[], [nan] * 3000, [0.0, -0.0] * 2000, [-0.0, 0.0] * 2000, [nan] * 3000 + [-inf, 1]]:
            for dtype in ["f4", "f8"]:
                self.check({"x": np.array(x, dtype)}, stdin=saved(np.array(x, dtype)))

    def test_records_with_each_way_of_selecting(self):
        a, i = records(DTYPE), np.arange(COUNT)
        source = ["-f", "raw", "-t", TYPE, self.write("a", a.tobytes())]
        every = {"t": a["t"], **{f"pos[{k}]": a["pos"][:, k] for k in range(3)}, **{f: a[f] for f in ["id", "ok", "w"]}}
        chosen = {"w": a["w"], "i": i, "pos[1]": a["pos"][:, 1], "t": a["t"]}
        positive = a["id"] > 0
        for options, keep in [
            ([], i >= 0),
            (["-p", "isfinite(w)"], np.isfinite(a["w"])),
            (["-p", "id > prev(id)", "-v"], ~np.r_[False, a["id"][1:] > a["id"][:-1]]),
            (["--mask", self.write("mask.npy", saved(i % 3 > 0))], i % 3 > 0),
            (["-p", "id > 0", "-m", 700], positive & (positive.cumsum() <= 700)),
            (["--limit", 999, "--header"], i < 999),
            (["--shard", "1/1", "-p", "false"], i < 0),
        ]:
            for fields, columns in [([], every), (["-s", "w,i,pos[1],$1"], chosen)]:
                self.check({name: column[keep] for name, column in columns.items()}, *source, *fields, *options)

    def test_rejects_shards_and_files(self):
        x = values("i4")
        source = ["-p", ">0", self.write("a.npy", saved(x))]
        self.check({"x": x[x > 0]}, *source, "--rejects", "rest", "--to", "raw")
        self.assertEqual((self.folder / "rest").read_bytes(), x[x <= 0].tobytes())
        part = np.frombuffer(self.output(*source, "--shard", "2/3", "--to", "raw"), "i4")
        self.check({"x": part}, *source, "--shard", "2/3")
        self.output(*source, "-e", "summary", "-o", "summary.tsv.gz")
        written = gzip.decompress((self.folder / "summary.tsv.gz").read_bytes())
        self.assertEqual(written, self.output(*source, "-e", "summary"))

    def test_several_files_and_members(self):
        a, b = values("i4", 1), values("i4", 2)
        paths = [self.write("a.npy", saved(a)), self.write("b.npy", saved(b))]
        self.check({"x": np.r_[a, b]}, *paths)
        self.check(
            {"v": np.array([1.0, 2, 6])},
            "-s",
            "v",
            self.write("a.csv", "k,v\np,1\n"),
            self.write("b.csv", "k,v\nq,2\nr,6\n"),
        )
        np.savez(self.folder / "both.npz", a=a, b=b)
        self.check({"x": b}, "both.npz", "--member", "b")
        for folder, inputs in [("of-files", paths), ("of-members", ["both.npz"])]:
            self.output("-e", "summary", *inputs, "-o", folder + "/")
            written = {path.name: path.read_bytes() for path in (self.folder / folder).iterdir()}
            self.assertEqual(written, {path.stem + ".txt": self.output("-e", "summary", path) for path in paths})

    def test_rows_of_an_array(self):
        a = np.random.default_rng(4).standard_normal((400, 3)).astype("f4")
        self.check({"x": a.ravel()}, stdin=saved(a))
        self.check({f"${k + 1}": a[:, k] for k in range(3)}, "--rows", stdin=saved(a))
        self.check(dict(zip("uvw", a.T, strict=True)), "--names", "u,v,w", self.write("f", saved(np.asfortranarray(a))))
        z = a[:, 0] + 1j * a[:, 1]
        self.check({"re": z.real, "im": z.imag}, stdin=saved(z))

    def test_text_is_converted_exactly(self):
        v = 1 + np.random.default_rng(5).integers(0, 99, 2000) * 2.0**-52
        v[::7] = nan
        ids = np.array([2**64 - 2 - k if k % 2 else -(2**63) + 1 + k for k in range(2000)], object)
        rows = (f'"a, {k}",{ids[k]},{v[k]:.20f}\n'.replace("nan", "NA") for k in range(2000))
        table = self.write("t.csv", "name,id,v\n" + "".join(rows))
        self.check({"v": v[v > 0]}, table, "-p", "v > 0")
        self.check({"id": ids[v > 0], "v": v[v > 0]}, table, "-p", "v > 0 and id != 0 and v < 2")
        self.check({"v": v, "id": ids}, table, "-s", "v,id")
        self.check({"v": v.astype("f4")}, table, "-s", "v", "-t", "f32")
        self.check({"x": ids}, stdin=" ".join(map(str, ids)))
        self.check({"x": np.array([2**63, 2**62], object)}, stdin=f"{2**63} {2**62}")

    def test_text_as_people_save_it(self):
        column = {"m (g)": np.array([1.5, nan, -2])}
        for text, options in [
            ("\ufeffk;m (g)\r\na;1,5\r\nb;\r\nc;-2\r\n", ["--decimal-comma"]),
            ('# note\nk,"m (g)"\na," 1.5"\nb,-999\nc, -2', ["--na", "-999"]),
            ("a\t1.5\nb\tNA\nc\t-2\n", ["--names", "k,m (g)"]),
        ]:
            self.check(column, "-s", "m (g)", *options, stdin=gzip.compress(text.encode()))
        self.check({"v": np.array([0.0, 2])}, stdin="v\n0\n2\n")

    def test_names_stay_text(self):
        a = np.zeros(1, [("a\tb\x1b", "u1")])
        self.assertIn(b"\na\\x09b\\x1b\t1\t0\t", self.output("-e", "summary", stdin=saved(a)))

    def test_refusals(self):
        table, summary = "name,v\na,1\nb,oops\n", ["-e", "summary"]
        self.refusal(*summary, stdin=table, status=2, naming=["name, v", "--select"])
        self.refusal(*summary, "-s", "v", stdin=table, naming=[":3", "'oops' is not a number"])
        self.assertEqual(self.launch(*summary, "-s", "v", stdin=table).stdout, b"")
        self.refusal(*summary, "--to", "npy", stdin="1", status=2, naming=["--to"])
        self.refusal(*summary, "-t", "u8[100001]", "-f", "raw", status=2, naming=["100000", "--select"])
        a = np.zeros(2, [("s", "S3"), ("v", "i2")])
        self.check({"v": a["v"]}, stdin=saved(a))
        self.refusal(*summary, "-s", "s", stdin=saved(a), status=2, naming=["no plain number"])
