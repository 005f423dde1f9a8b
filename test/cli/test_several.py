"""Several inputs in one run: counted, written to a folder, or joined."""

import gzip
import io
import os
import resource
import signal
import subprocess
import time

import numpy as np
from support import COMMAND, KERNELS, Case

RANDOM = np.random.default_rng(7)
SIZES = [0, 1, 70_000, 3, 300_000, *RANDOM.integers(0, 3000, 20)]
ARRAYS = {f"{k}.bin": RANDOM.integers(-99, 99, size).astype("<i4") for k, size in enumerate(SIZES)}
WAYS_TO_RUN = [["-j", 1], [], ["-j", 7, "--chunk-size", "4K"]]
TABLE = "id,v\n1,5\n2,-5\n"


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


class SeveralCase(Case):
    def write_arrays(self):
        for name, array in ARRAYS.items():
            self.write(name, array.tobytes())

    def files_in(self, folder):
        top = self.folder / folder
        return {str(path.relative_to(top)): path.read_bytes() for path in top.rglob("*") if path.is_file()}


class Counts(SeveralCase):
    def test_in_order_on_every_kernel(self):
        self.write_arrays()
        expected = "".join(f"{name}:{(x > 0).sum()}\n" for name, x in ARRAYS.items()).encode()
        for kernel in KERNELS:
            for running in WAYS_TO_RUN:
                self.assertEqual(self.output("-t", "i32", "-p", ">0", "-c", *ARRAYS, "-k", kernel, *running), expected)

    def test_each_has_its_own_format_header_and_limits(self):
        self.write("a.csv", TABLE)
        self.write("b.tsv.gz", gzip.compress(b"v\tid\n1\t-1\n2\t-1\n3\t-1\n"))
        self.write("c", npy(np.array([(7,), (8,)], [("v", "u1")])))
        job = ["-c", "-p", "v > 0", "a.csv", "b.tsv.gz", "-", "c"]
        for options, counts in [([], "1312"), (["-m", 2], "1212"), (["--limit", 1], "1111"), (["-pi>0"], "0201")]:
            names = ["a.csv", "b.tsv.gz", "(standard input)", "c"]
            expected = "".join(f"{name}:{count}\n" for name, count in zip(names, counts, strict=True))
            self.assertEqual(self.output(*job, *options, stdin="v\n9\n").decode(), expected)

    def test_bad_files_are_reported_in_order_and_the_rest_are_done(self):
        for name, content in {"a": TABLE, "word": "v\n1\noops\n", "other": "w\n1\n", "z": TABLE}.items():
            self.write(name, content)
        run = self.launch("-c", "-p", "v > 0", "a", "word", "absent", "other", ".", "z", "-j", 4)
        self.assertEqual((run.returncode, run.stdout), (1, b"a:1\nz:1\n"))
        messages = [line for line in run.stderr.decode().splitlines() if line.startswith("gcompact: ")]
        self.assertEqual([line.split(":")[1].strip() for line in messages], ["word", "absent", "other", "."])

    def test_a_mistake_in_the_command_is_told_once(self):
        self.write("a", "1")
        for mistake in [["-p", "x >"], ["-t", "f33"], ["-s", ","]]:
            self.assertEqual(self.refusal("-c", "a", "a", *mistake, status=2).count("gcompact: "), 1)

    def test_more_files_than_descriptors(self):
        names = [self.write(f"{k}", "1 0 2").name for k in range(600)]
        few = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))}
        self.assertEqual(self.output("-c", *names, "-j", 500, **few).count(b":2\n"), 600)
        self.output(*names, "-o", "kept/", "--rejects", "rest/", "-j", 500, **few)
        self.assertEqual(self.files_in("rest"), dict.fromkeys(names, b"0\n"))
        self.assertEqual(self.output(*names, **few), b"1\n2\n" * 600)

    def test_a_slow_file_does_not_hold_up_the_others(self):
        self.write("quick", "1")
        command = [*COMMAND, "/dev/stdin", "quick", "-o", "kept/", "-j", "2"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, cwd=self.folder) as run:
            run.stdin.write(b"5\n")
            run.stdin.flush()
            deadline = time.monotonic() + 120
            while not (self.folder / "kept/quick").exists():
                self.assertLess(time.monotonic(), deadline)
                time.sleep(0.01)
        self.assertEqual(self.files_in("kept"), {"stdin": b"5\n", "quick": b"1\n"})


class Folders(SeveralCase):
    def test_every_output_on_every_kernel(self):
        self.write_arrays()
        results = {
            "values": lambda x: x[x > 0],
            "index": lambda x: np.flatnonzero(x > 0),
            "mask": lambda x: x > 0,
            "scan": lambda x: np.cumsum(x > 0) - (x > 0),
        }
        for k, kernel in enumerate(KERNELS):
            for turn, (emit, result) in enumerate(results.items()):
                options = ["-e", emit, "-k", kernel, *WAYS_TO_RUN[(k + turn) % len(WAYS_TO_RUN)]]
                self.output("-t", "i32", "-p", ">0", *ARRAYS, "-o", "new/kept/", "--rejects", "rest/", *options)
                self.assertTrue(self.files_in("new/kept") == {n: result(x).tobytes() for n, x in ARRAYS.items()})
                self.assertTrue(self.files_in("rest") == {n: x[x <= 0].tobytes() for n, x in ARRAYS.items()})

    def test_names(self):
        self.write("a.csv", "1\n")
        self.write("b.txt.gz", gzip.compress(b"2\n"))
        self.write("c", npy(np.array([3.0])))
        cases = [
            ([], "a.csv b.txt.gz c"),
            (["--to", "npy"], "a.npy b.npy c.npy"),
            (["--to", "text"], "a.csv b.txt.gz c.txt"),
            (["--to", "raw"], "a.raw b.raw c.raw"),
            (["-c"], "a.txt b.txt c"),
            (["-e", "summary"], "a.txt b.txt c"),
        ]
        for k, (options, names) in enumerate(cases):
            self.output("a.csv", "b.txt.gz", "c", "-o", f"{k}/", *options)
            self.assertEqual(sorted(self.files_in(str(k))), names.split())
        self.assertEqual(gzip.decompress(self.files_in("0")["b.txt.gz"]), b"2\n")
        self.assertEqual(np.load(self.folder / "1/b.npy").tolist(), [2])
        self.assertEqual(set(self.files_in("4").values()), {b"1\n"})

    def test_one_input_and_an_existing_directory(self):
        (self.folder / "d").mkdir()
        self.output(self.write("a", "1 0"), "-o", "d")
        self.assertEqual(self.files_in("d"), {"a": b"1\n"})
        self.refusal("-o", "d", stdin="1", status=2, naming=["standard input", "name"])
        self.refusal("a", "-o", "a/d/", naming=["a/d", "directory"])

    def test_the_inputs_own_folder(self):
        self.write("a", "1 0")
        self.write("b", "0 2")
        self.output("a", "b", "-o", ".")
        self.assertEqual(self.files_in("."), {"a": b"1\n", "b": b"2\n"})

    def test_two_outputs_with_one_name(self):
        (self.folder / "e").mkdir()
        for name in ["a.txt", "a.csv", "e/a.txt"]:
            self.write(name, "1")
        for inputs in [["a.txt", "e/a.txt"], ["a.txt", "a.txt"], ["a.txt", "a.csv", "--to", "npy"]]:
            self.refusal(*inputs, "-o", "d/", status=2, naming=[*inputs[:2], "both"])
        self.refusal("a.txt", "e/a.txt", "-c", "--rejects", "d/", status=2, naming=["both"])
        self.refusal("a.txt", "a.csv", "-o", "d/", "--rejects", "r", status=2, naming=["--rejects DIR/"])
        self.assertFalse((self.folder / "d").exists())

    def test_a_bad_file_leaves_its_old_output(self):
        (self.folder / "d").mkdir()
        for name, content in {"a": "1", "b": "1\noops\n", "c": "2", "d/b": "old"}.items():
            self.write(name, content)
        self.refusal("a", "b", "c", "-o", "d/", naming=["b:2", "oops"])
        self.assertEqual(self.files_in("d"), {"a": b"1\n", "b": b"old", "c": b"2\n"})

    def test_a_signal_removes_every_temporary_file(self):
        pipes = [os.pipe() for _ in range(3)]
        ends = [end for end, _ in pipes]
        for _, feed in pipes:
            os.write(feed, b"1\n2\n")
        command = [*COMMAND, *(f"/dev/fd/{end}" for end in ends), "-o", "d/", "-j", "3"]
        with subprocess.Popen(command, cwd=self.folder, pass_fds=ends) as run:
            self.addCleanup(run.kill)
            try:
                deadline = time.monotonic() + 120
                while len(self.files_in(".")) < len(pipes):
                    self.assertLess(time.monotonic(), deadline)
                    time.sleep(0.01)
                run.terminate()
                self.assertEqual(run.wait(120), -signal.SIGTERM)
            finally:
                for end in sum(pipes, ()):
                    os.close(end)
        self.assertEqual(self.files_in("."), {})


class Joined(SeveralCase):
    def test_every_format_on_every_kernel(self):
        self.write_arrays()
        whole = np.concatenate(list(ARRAYS.values()))
        kept = whole[whole > 0]
        for k, kernel in enumerate(KERNELS):
            job = ["-t", "i32", "-p", ">0", *ARRAYS, "-k", kernel, *WAYS_TO_RUN[k % len(WAYS_TO_RUN)]]
            self.assertTrue(self.output(*job, "--rejects", "rest.npy") == kept.tobytes())
            np.testing.assert_array_equal(np.load(self.folder / "rest.npy"), whole[whole <= 0], strict=True)
            np.testing.assert_array_equal(np.load(io.BytesIO(self.output(*job, "--to", "npy"))), kept, strict=True)
            self.output(*job, "-o", "kept.txt.gz")
            np.testing.assert_array_equal(np.loadtxt(self.folder / "kept.txt.gz"), kept)
            summary = self.output(*job, "-e", "summary").split()[-5:]
            self.assertEqual(list(map(float, summary)), [kept.size, 0, kept.min(), kept.max(), kept.mean()])

    def test_positions_and_prev_start_again(self):
        self.write("a", "5 5 6")
        self.write("b", "6 7")
        self.assertEqual(self.output("-p", "x != prev", "-s", "i,x", "a", "b"), b"0\t5\n2\t6\n0\t6\n1\t7\n")
        for emit in ["index", "mask", "scan"]:
            self.refusal("-e", emit, "a", "b", status=2, naming=["--output DIR/"])

    def test_tables_as_people_save_them_share_one_header(self):
        saved = ["id,v\n1,1", '\ufeff"id","v"\r\n2,2\r\n', "id,v\n", "# note\nid, v\n3,3\n"]
        names = [self.write(str(k), content).name for k, content in enumerate(saved)]
        self.assertEqual(self.output("-p", "v > 0", *names), b"id,v\n1,1\n2,2\r\n3,3\n")
        self.assertEqual(self.output("-s", "v", *names).split(), b"v 1 2 3".split())

    def test_empty_files_have_no_say(self):
        self.write("empty", "")
        self.write("a", npy(np.arange(3)))
        self.assertEqual(np.load(io.BytesIO(self.output("empty", "a", "empty", "a"))).tolist(), [1, 2, 1, 2])
        self.assertEqual(self.output("empty", "empty"), b"")

    def test_inputs_that_differ(self):
        cases = [
            (TABLE, "v,id\n1,2\n", "header"),
            (TABLE, "id,v,w\n1,2,3\n", "number of fields"),
            (TABLE, "id;v\n1;2\n", "separator"),
            (npy(np.ones(2, "<i4")), npy(np.ones(2, ">i4")), "type"),
            (npy(np.ones(2, "M8[s]")), npy(np.ones(2, "M8[D]")), "type"),
            (npy(np.ones((2, 2))), npy(np.ones((2, 3))), "number of fields"),
            (npy(np.ones(2)), "1\n2\n", "format"),
        ]
        for first, second, words in cases:
            self.write("a", first)
            self.write("b", second)
            self.refusal("--rows", "-p", "true", "a", "b", "-o", "kept", naming=["b: ", words, " of a"])
            self.assertEqual(sorted(self.files_in(".")), ["a", "b"])

    def test_a_wrong_name_shows_before_anything_is_written(self):
        run = self.launch(self.write("a", "1"), "x > 0")
        self.assertEqual((run.returncode, run.stdout), (1, b""))
        self.assertRegex(run.stderr, b"x > 0: cannot open.*-p")

    def test_an_output_that_is_a_later_input(self):
        self.write("a", "1 0")
        with self.write("b", "0 2").open("ab") as b:
            run = subprocess.run([*COMMAND, "a", "b"], stdout=b, stderr=subprocess.PIPE, cwd=self.folder)
        self.assertEqual((run.returncode, self.files_in(".")["b"]), (1, b"0 2"))
        self.refusal("a", "b", "-o", "b", status=2, naming=["gcompact: b: this would replace"])
        self.assertEqual(self.files_in(".")["b"], b"0 2")

    def test_one_report_for_the_whole_run(self):
        self.write("a", "1 0 2")
        for options in [[], ["-c"], ["-o", "d/"]]:
            report = self.launch("a", self.write("b", "0 3"), "--stats", *options).stderr
            self.assertRegex(report, rb"\Aread +5 elements, 8 B\nkept +3 ")
