"""The parts of a --shard run, joined, equal the whole; and the recipes of docs/sharding.md work."""

import io
import os
import re
import shlex
import shutil
import subprocess
import unittest

import numpy as np
from support import COMMAND, ROOT, Case

NUMBERS = np.arange(600, dtype="<i4") * 7919 % 201 - 100


class Parts(Case):
    def parts(self, count, *arguments):
        return [self.output(*arguments, "--shard", f"{part}/{count}") for part in range(1, count + 1)]

    def assert_parts_equal_whole(self, source, jobs):
        for job in jobs:
            arguments = [*source, *job.split(), "--chunk-size", 256, "-j", 2]
            with self.subTest(arguments=arguments):
                whole = self.output(*arguments)
                self.assertTrue(whole)
                self.assertEqual(b"".join(self.parts(5, *arguments)), whole)

    def write_mask(self, length):
        self.write("mask", (NUMBERS[:length] % 3 == 0).tobytes())

    def test_raw(self):
        self.write("in", NUMBERS.tobytes())
        self.write_mask(600)
        jobs = [
            "-p >0",
            "-p x>prev",
            "-p i%7==0",
            "-e index",
            "-e mask",
            "--mask mask",
            "--limit 333",
            "--skip-bytes 8",
        ]
        self.assert_parts_equal_whole(["in", "-t", "i32"], jobs)
        self.assert_parts_equal_whole(["in", "-t", "a:i8,pad[1],b:i8"], ["-p a>prev(b) --to text"])

    def test_npy(self):
        for order in "CF":
            np.save(self.folder / "in.npy", NUMBERS.reshape(40, 15).copy(order))
            jobs = ["-p x>prev --to raw", "-p $2>0 --to text", "--limit 77 -e index --to text"]
            self.assert_parts_equal_whole(["in.npy"], jobs)

    def test_npy_output_is_one_array_a_part(self):
        np.save(self.folder / "in.npy", NUMBERS)
        arrays = [np.load(io.BytesIO(part)) for part in self.parts(3, "in.npy", "-p", ">0")]
        np.testing.assert_array_equal(np.concatenate(arrays), NUMBERS[NUMBERS > 0], strict=True)

    def test_flat_text(self):
        self.write("in", "# made up\n" + "\n".join(" ".join(map(str, row)) for row in NUMBERS.reshape(-1, 6)))
        self.write_mask(600)
        self.assert_parts_equal_whole(["in"], ["-p >0", "-p x>prev", "-e index", "--mask mask", "--limit 333 --to raw"])

    def test_tables(self):
        rows = ["Title", "name,value", *(f'"a, ""{k}""",{number}' for k, number in enumerate(NUMBERS))]
        for line_end in ["\n", "\r\n", "\r"]:
            self.write("in", line_end.join(rows))
            self.assert_parts_equal_whole(["in"], ["-p value>0", "-p value>prev(value)"])

    def test_a_boundary_at_every_byte(self):
        content = "v\r\n1\r\n\r\n22\r3\n4"
        self.write("in", content)
        self.assertEqual(b"".join(self.parts(len(content), "in", "-p", "v>0")), b"v\r\n1\r\n22\r3\n4\n")
        kept = self.parts(len(content), "in", "-p", "v>i", "--na", "")
        self.assertEqual(b"".join(kept), b"v\r\n1\r\n22\r")

    def test_no_boundary_hides_a_blank_line(self):
        self.write("in", "v\n1\n\n# c\n22\n")
        for count in range(1, 12):
            runs = [self.launch("in", "-p", "isnan(v)", "--shard", f"{k + 1}/{count}") for k in range(count)]
            self.assertEqual(sum(b"in:5: a blank line" in run.stderr for run in runs), 1)

    def test_more_parts_than_elements(self):
        for content in [b"", b"\1\2"]:
            self.write("in", content)
            self.assertEqual(b"".join(self.parts(5, "in", "-t", "u8", "-p", "x>i")), content)

    def test_parts_are_even_and_counts_add_up(self):
        self.write("in", b"\1" * 10)
        self.assertEqual(self.parts(3, "in", "-t", "u8", "-c"), [b"3\n", b"3\n", b"4\n"])

    def test_rejects(self):
        self.write("in", "v\n1\n0\n2\n0\n")
        self.assertEqual(self.parts(2, "in", "-o", os.devnull, "--rejects", "-"), [b"v\n0\n", b"0\n"])


class Refusals(Case):
    def test_what_depends_on_earlier_parts(self):
        self.write("in", "1\n2\n")
        self.refusal("in", "--shard", "1/2", "-e", "scan", status=2, naming=["--emit scan", "without --shard"])
        self.refusal("in", "--shard", "1/2", "-m", 1, status=2, naming=["--max-count", "without --shard"])

    def test_a_pipe(self):
        self.refusal("--shard", "1/2", stdin="1\n2\n", status=2, naming=["--shard needs a file"])

    def test_parts_that_do_not_exist(self):
        for part in ["0/2", "3/2", "1/0", "1", "1/", "/2", "1/2/3", "-1/2", "1/4294967296"]:
            self.refusal(f"--shard={part}", status=2, naming=[f"'{part}'", "K/N"])

    def failures(self, count, *arguments):
        runs = [self.launch(*arguments, "--shard", f"{part}/{count}") for part in range(1, count + 1)]
        return [run.stderr.decode() for run in runs if run.returncode]

    def test_a_quoted_line_break_wherever_the_cut_falls(self):
        self.write("in", 'name,value\na,1\n"b,2\nc",3\nd,4\n')
        for count in range(2, 6):
            self.assertRegex(self.failures(count, "in", "-p", "value>0")[0], r"in:3: .*--shard")

    def test_a_fault_in_the_data_has_its_place_in_the_whole(self):
        self.write("text", "1\r\n" * 20_000 + "oops\r\n" + "1\r\n" * 3000)
        self.write("raw", NUMBERS.tobytes() + b"\0")
        self.write("long-mask", bytes(2402))
        for arguments in [["text"], ["raw", "-t", "i32"], ["raw", "-t", "u8", "--mask", "long-mask"]]:
            self.assertEqual(self.failures(3, *arguments), [self.refusal(*arguments)])


class Recipes(Case):
    def setUp(self):
        super().setUp()
        self.write("dump.bin", NUMBERS.astype("<f4").tobytes())
        self.write("gcompact", f'#!/bin/sh\nexec {shlex.join(COMMAND)} "$@"\n').chmod(0o755)

    def recipe(self, heading):
        page = (ROOT / "docs/sharding.md").read_text()
        return re.search(rf"## {heading}\n.*?```sh\n(.*?)```", page, re.DOTALL)[1]

    def run_script(self, script, **settings):
        path = f"{self.folder}{os.pathsep}{os.environ['PATH']}"
        environment = {**os.environ, "PATH": path, "HOME": str(self.folder), "PARALLEL_SHELL": "/bin/sh", **settings}
        return subprocess.run(["sh", "-c", script], capture_output=True, cwd=self.folder, env=environment, timeout=120)

    def assert_makes_positive(self, script):
        run = self.run_script(script)
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assertEqual((self.folder / "positive.bin").read_bytes(), NUMBERS[NUMBERS > 0].astype("<f4").tobytes())

    @unittest.skipUnless(shutil.which("parallel"), "needs GNU parallel")
    def test_gnu_parallel(self):
        self.assert_makes_positive(self.recipe("GNU parallel"))
        self.write("dump.bin", bytes(4001))
        self.assertEqual(self.run_script(self.recipe("GNU parallel")).returncode, 1)

    @unittest.skipUnless(shutil.which("parallel"), "needs GNU parallel")
    def test_several_gpus_with_the_cpu_standing_in(self):
        recipe = self.recipe("Several GPUs")
        self.assert_makes_positive(recipe.replace("-b gpu", "-b cpu"))
        devices = self.run_script(re.sub("gcompact .*", "printenv CUDA_VISIBLE_DEVICES'", recipe))
        self.assertEqual(devices.stdout, b"0\n1\n2\n3\n")

    def test_the_slurm_task_with_a_loop_standing_in(self):
        self.write("part.sh", self.recipe("A Slurm array"))
        tasks = "for k in $(seq 16); do SLURM_ARRAY_TASK_ID=$k sh part.sh; done"
        self.assert_makes_positive(f"{tasks}; cat $(seq -f part.%g 16) >positive.bin")
