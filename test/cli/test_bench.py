"""--bench: what it reports and refuses. No test here depends on a time."""

import json
import os
import re

import numpy as np
from support import KERNELS, ROOT, Case


class Bench(Case):
    def report(self, *arguments):
        return json.loads(self.output(*arguments, "--json"))

    def test_every_kernel_that_runs_here_has_a_row(self):
        report = self.report("--bench=1K,64K")
        self.assertEqual([(size["bytes"], size["elements"]) for size in report["sizes"]], [(1024, 256), (65536, 16384)])
        for size in report["sizes"]:
            self.assertLessEqual(set(KERNELS), {row["kernel"] for row in size["rows"]})
            self.assertAlmostEqual(size["kept"] / size["elements"], 0.5, delta=0.15)

    def test_rates_follow_from_the_times(self):
        rows = self.report("--bench=64K")["sizes"][0]["rows"]
        self.assertEqual((rows[0]["kernel"], rows[0]["threads"]), ("scalar", 1))
        for row in rows:
            self.assertAlmostEqual(row["gb_per_second"] * row["median_seconds"] * 1e9 / 65536, 1, delta=0.01)
            self.assertAlmostEqual(row["speedup"] * row["median_seconds"] / rows[0]["median_seconds"], 1, delta=0.01)

    def test_gpu_kernels_are_timed_with_and_without_transfer(self):
        report = self.report("--bench=64K")
        if not report["gpu"]:
            self.assertIsNone(report["gpu_startup_seconds"])
            self.assertRegex(self.refusal("-b", "gpu"), "no usable GPU|CUDA_VISIBLE_DEVICES")
            self.skipTest("no GPU")
        rows = {(row["kernel"], row["route"]): row for row in report["sizes"][0]["rows"] if row["route"] != "memory"}
        self.assertEqual(set(rows), {(k, route) for k in ["blelloch", "fused"] for route in ["device", "transfer"]})
        self.assertLessEqual(
            {"predicate_seconds", "prescan_seconds", "scatter_seconds"}, set(rows["blelloch", "device"])
        )

    def test_the_manual_names_every_key(self):
        report = self.report("--bench=1K")
        keys = {*report, *report["sizes"][0], *(key for row in report["sizes"][0]["rows"] for key in row)}
        section = (ROOT / "man/gcompact.5").read_text().split(r".SH JSON OF \-\-bench")[1].split(".SH")[0]
        self.assertLessEqual(keys, set(re.findall(r"\w+", " ".join(re.findall(r"^\.BR? .*", section, re.MULTILINE)))))

    def test_a_file_with_the_users_predicate(self):
        points = np.random.default_rng(1).standard_normal((5000, 3), np.float32)
        expected = int((abs(points[:, 1]) < 0.5).sum())
        points.tofile(self.folder / "points.bin")
        np.save(self.folder / "points.npy", points)
        np.savetxt(self.folder / "points.txt", points)
        for job in [["points.bin", "-t", "f32[3]"], ["points.npy"], ["points.txt"]]:
            for invert, kept in [([], expected), (["-v"], 5000 - expected)]:
                size = self.report("--bench", *job, "-p", "abs($2) < 0.5", *invert)["sizes"][0]
                self.assertEqual((size["elements"], size["kept"]), (5000, kept), job)

    def test_names_stay_text_in_json(self):
        name = os.fsdecode(b'a"\\\n\xc3\xa9\xff.bin')
        self.write(name, bytes(range(256)))
        self.assertEqual(self.report("--bench", "-t", "u8", name)["file"], 'a"\\\n\u00e9\ufffd.bin')

    def test_the_table_names_the_hardware_and_ends_in_advice(self):
        lines = self.output("--bench=4K").decode().splitlines()
        self.assertEqual([line.split()[0] for line in lines[:3]], ["CPU", "GPU", "Data"])
        self.assertRegex(lines[-1], r"^Use the CPU \(\w+\) .*\.$")
        self.assertNotIn("#", "".join(lines))

    def test_refusals(self):
        self.write("short.bin", b"\0" * 7)
        self.refusal("--bench=1000000G", naming=["memory", "sizes up to"])
        self.refusal("--bench", "-t", "f32", "short.bin", naming=["3 bytes"])
        self.refusal("--bench=1K,", status=2, naming=["--bench=1K,1M,1G"])
        self.refusal("--bench=1K", "short.bin", status=2, naming=["--limit"])
        self.refusal("--bench", "-o", "out", status=2, naming=["--output"])
        self.refusal("--json", status=2, naming=["--bench"])
