"""What the command does only on a GPU: compiling, the driver's cache, and saying what ran."""

import os
import subprocess

import numpy as np
from support import COMMAND, Case

PREDICATE = "x*3+1 > 0 and x&1 == 0"


class Compiling(Case):
    def setUp(self):
        super().setUp()
        probe = subprocess.run([*COMMAND, "-k", "fused"], input=b"1\n", capture_output=True, timeout=120)
        if probe.returncode == 1 and probe.stderr.startswith(b"gcompact: no usable GPU"):
            self.skipTest("there is no usable GPU")
        self.assertEqual((probe.returncode, probe.stdout), (0, b"1\n"), probe.stderr)
        numbers = np.random.default_rng(1).integers(-99, 99, 100_000, np.int32)
        self.write("in.bin", numbers.tobytes())
        self.expected = numbers[(numbers * 3 + 1 > 0) & (numbers & 1 == 0)].tobytes()

    def report(self, *choice, predicate=PREDICATE, **environment):
        run = self.launch("-t", "i32", "-p", predicate, "--stats", *choice, "in.bin", env=os.environ | environment)
        self.assertEqual((run.returncode, run.stdout), (0, self.expected), run.stderr)
        return run.stderr.decode()

    def cached_files(self):
        return [path for path in (self.folder / "cache").rglob("*") if path.is_file()]

    def test_a_changed_constant_adds_nothing_to_the_drivers_cache(self):
        cache = {"CUDA_CACHE_PATH": str(self.folder / "cache"), "CUDA_CACHE_DISABLE": "0"}
        self.assertIn("kernel  fused on", self.report("-k", "fused", **cache))
        files = self.cached_files()
        self.assertTrue(files)
        self.report("-k", "fused", predicate="x*5+2 > 0 and x&1 == 0", **cache)
        self.assertEqual(self.cached_files(), files)

    def test_a_disabled_or_unwritable_cache_does_no_harm(self):
        for environment in {"CUDA_CACHE_DISABLE": "1"}, {"CUDA_CACHE_PATH": str(self.folder / "in.bin/cache")}:
            with self.subTest(environment):
                self.assertIn("kernel  fused on", self.report("-k", "fused", **environment))

    def test_a_driver_that_cannot_compile_takes_three_steps_and_says_so(self):
        report = self.report("-k", "fused", CUDA_DISABLE_PTX_JIT="1", CUDA_CACHE_DISABLE="1")
        self.assertIn("warning: the fused kernel takes three steps", report)
        self.assertIn("kernel  fused (in three steps)", report)

    def test_nothing_is_compiled_where_it_cannot_pay(self):
        self.assertIn("kernel  blelloch on", self.report("-b", "gpu"))
