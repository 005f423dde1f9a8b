"""All 256 values of each 8-bit float, against ml_dtypes."""

import io
import json
import math
import operator
import struct
from fractions import Fraction

import ml_dtypes
import numpy as np
import safetensors.numpy
from support import KERNELS, Case

# Ours, the long name, and that of safetensors.
TYPES = [
    ("f8e4m3", "float8_e4m3fn", "F8_E4M3"),
    ("f8e5m2", "float8_e5m2", "F8_E5M2"),
    ("f8e4m3fnuz", "float8_e4m3fnuz", "F8_E4M3FNUZ"),
    ("f8e5m2fnuz", "float8_e5m2fnuz", "F8_E5M2FNUZ"),
    ("f8e8m0", "float8_e8m0fnu", "F8_E8M0"),
]
BYTES = np.arange(256, dtype="u1")
COMPARISONS = {"<": operator.lt, "<=": operator.le, "==": operator.eq, "!=": operator.ne, ">": operator.gt}


def widened(long_name):
    with np.errstate(invalid="ignore"):
        return BYTES.view(getattr(ml_dtypes, long_name)).astype("f4")


def saved(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


class ByteFloats(Case):
    def raw(self, name, *arguments):
        return self.output("-f", "raw", "-t", name, *arguments, stdin=BYTES.tobytes())

    def expect(self, name, predicate, mask):
        for kernel in KERNELS:
            self.assertEqual(self.raw(name, "-k", kernel, "-p", predicate), BYTES[mask].tobytes(), (name, predicate))

    def test_a_constant_is_rounded_to_f32(self):
        for name, long_name, _ in TYPES:
            x = widened(long_name)
            for constant in 0, 0.3, -1, 448, -math.inf:
                for spelling, compare in COMPARISONS.items():
                    self.expect(name, f"x {spelling} {constant}", compare(x, np.float32(constant)))
            self.expect(name, "x == 1.00000001", x == 1)

    def test_classes_arithmetic_and_lists(self):
        for name, long_name, _ in TYPES:
            x = widened(long_name)
            with np.errstate(all="ignore"):
                masks = {
                    "isnan": np.isnan(x),
                    "isinf": np.isinf(x),
                    "not isfinite": ~np.isfinite(x),
                    "abs < 2": abs(x) < 2,
                    "abs >= 0": abs(x) >= 0,
                    "isnan or abs > 2": np.isnan(x) | (abs(x) > 2),
                    "-1 < x <= 3": (x > -1) & (x <= 3),
                    "not (x > -1) and not (x < -3)": ~(x > -1) & ~(x < -3),
                    "-x < 0.3": -x < np.float32(0.3),
                    "x * 0.3 + 1 > 0.9": x * np.float32(0.3) + 1 > np.float32(0.9),
                    "x * x > x": x * x > x,
                    "min(x, 0.3) == 0.3": x >= np.float32(0.3),
                    "x in (0, 0.3, -2, 4)": np.isin(x, [0, -2, 4]),
                    f"x in {tuple(range(-40, 40))}": np.isin(x, range(-40, 40)),
                }
            for predicate, mask in masks.items():
                self.expect(name, predicate, mask)

    def test_text_is_that_of_f32_and_reads_back(self):
        for name, long_name, _ in TYPES:
            x = widened(long_name)
            text = self.raw(long_name, "-p", "true", "--to", "text")
            self.assertEqual(
                text, self.output("-f", "raw", "-t", "f32", "-p", "true", "--to", "text", stdin=x.tobytes())
            )
            back = np.frombuffer(self.output("-f", "text", "-t", name, "-p", "true", "--to", "raw", stdin=text), "u1")
            np.testing.assert_array_equal(back[~np.isnan(x)], BYTES[~np.isnan(x)])
            np.testing.assert_array_equal(x[back], x)

    def test_text_is_rounded_to_nearest_or_refused(self):
        for name, long_name, _ in TYPES:
            x = np.unique(widened(long_name)).astype("f8")
            x = x[np.isfinite(x) & (x != 2.0**-127)]
            between = np.concatenate([x[:-1] + np.diff(x) * share for share in (0.25, 0.5, 0.75)])
            text = "\n".join(f"{value:.120e}" for value in between)
            found = self.output("-f", "text", "-t", name, "-p", "true", "--to", "raw", stdin=text)
            self.assertEqual(found, between.astype(getattr(ml_dtypes, long_name)).tobytes(), name)
            for misfit in ["1e39"] + ["inf"] * (name != "f8e5m2") + ["0", "-1"] * (name == "f8e8m0"):
                self.refusal("-f", "text", "-t", name, stdin=misfit, naming=["does not fit"])

    def test_summaries(self):
        for name, long_name, _ in TYPES:
            x = widened(long_name)
            masks = {"not isinf": ~np.isinf(x), "isfinite": np.isfinite(x), "-2 < x < 400": (x > -2) & (x < 400)}
            for predicate, kept in ((predicate, x[mask]) for predicate, mask in masks.items()):
                numbers = kept[~np.isnan(kept)]
                row = self.raw(name, "-p", predicate, "-e", "summary").split()[7:]
                self.assertEqual([int(cell) for cell in row[:2]], [len(kept), len(kept) - len(numbers)])
                self.assertEqual([np.float32(cell) for cell in row[2:4]], [numbers.min(), numbers.max()])
                self.assertEqual(float(row[4]), float(sum(map(Fraction, numbers.tolist())) / len(numbers)))

    def test_means_of_long_runs_of_large_values(self):
        for name, long_name, _ in TYPES:
            x = widened(long_name)
            in_order = BYTES[np.isfinite(x)][np.argsort(x[np.isfinite(x)])]
            data = np.r_[np.repeat(in_order[[-1, 0, -1]], 2048), np.resize(in_order[100:], 3000)]
            for kernel in KERNELS:
                row = self.output("-f", "raw", "-t", name, "-e", "summary", "-k", kernel, stdin=data.tobytes())
                self.assertEqual(float(row.split()[-1]), float(sum(map(Fraction, x[data].tolist())) / len(data)), name)

    def test_npy_npz_and_safetensors(self):
        for name, long_name, stored_name in TYPES:
            array = BYTES.view(getattr(ml_dtypes, long_name)).reshape(16, 16)
            header = json.dumps({"w": {"dtype": stored_name, "shape": [16, 16], "data_offsets": [0, 256]}}).encode()
            self.write("a.safetensors", struct.pack("<Q", len(header)) + header + BYTES.tobytes())
            self.write("a.npy", saved(array))
            np.savez(self.folder / "a.npz", w=array)
            self.write("a.bin", BYTES.tobytes())
            for source in ["a.safetensors"], *([f"a.{end}", "-t", name] for end in ("npy", "npz", "bin")):
                content = self.output(*source, "-p", "> 0.3", "--to", "npy")
                self.assertIn(b"'<V1'", content)
                self.assertEqual(np.load(io.BytesIO(content)).tobytes(), BYTES[widened(long_name) > 0.3].tobytes())
            self.refusal("a.npy", "-p", "> 0", status=2, naming=["--type", name])
            self.refusal("a.npz", "-p", "> 0", naming=["--type", name])
            self.refusal("a.npy", "-t", "u8", status=2, naming=["--type", name])
            self.assertIn(name.encode(), self.output("--info", "a.safetensors"))

    def test_rows_together_and_archives(self):
        labels = np.arange(16) % 3
        for name, long_name, stored_name in TYPES:
            rows = np.random.default_rng(1).permutation(BYTES).reshape(16, 4, 4)
            x = widened(long_name)[rows]
            kept = np.isfinite(x).all((1, 2)) & ((x > 1).sum((1, 2)) > 3 + labels)
            self.assertTrue(0 < kept.sum() < 16)
            array = rows.view(getattr(ml_dtypes, long_name))
            self.write("a.safetensors", safetensors.numpy.save({"w": array, "label": labels}))
            np.savez(self.folder / "a.npz", w=array, label=labels)
            self.write("w.npy", saved(array))
            self.write("label.npy", saved(labels))
            job = ["--together", "-p", "all(isfinite(w)) and sum(w > 1) > 3 + label"]
            for source in ["a.safetensors"], ["a.npz", "-t", name], ["label.npy", "w.npy", "-t", name]:
                self.output(*job, *source, "-o", "k.safetensors", "--rejects", "r.npz")
                found = dict(safetensors.deserialize((self.folder / "k.safetensors").read_bytes()))
                wanted = {"dtype": stored_name, "shape": [kept.sum(), 4, 4], "data": rows[kept].tobytes()}
                self.assertEqual(found["w"], wanted)
                self.assertEqual(found["label"]["data"], labels[kept].tobytes())
                np.testing.assert_array_equal(np.load(self.folder / "r.npz")["w"].view("u1"), rows[~kept])
            self.refusal(*job, "a.npz", "-c", status=2, naming=["a.npz:w", "--type", name])
            self.write("ids.jsonl", "{}\n" * 16)
            self.write("label.bin", labels.tobytes())
            count = self.output(*job, "ids.jsonl", "w.npy", "label.bin", "-t", name, "-t", "i64", "-c")
            self.assertEqual(int(count), kept.sum())
            self.output("-p", "all(isfinite)", "--member", "w", "a.safetensors", "-o", "a.safetensors")
            found = dict(safetensors.deserialize((self.folder / "a.safetensors").read_bytes()))["w"]
            self.assertEqual((found["dtype"], found["data"]), (stored_name, rows[np.isfinite(x).all((1, 2))].tobytes()))
