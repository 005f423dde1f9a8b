"""Every call that can fail does so in turn, through the shims of faults.c."""

import io
import itertools
import os
import signal
import struct
import subprocess
import time
from collections import Counter
from dataclasses import dataclass

import numpy as np
import safetensors.numpy
from support import EMULATOR, PROGRAM, Case
from test_las import EXTRAS, loaded, make_las, vlr

FAULTY = [*EMULATOR, f"{PROGRAM}-faulty"]
OLD = b"the old content\n"
OUTPUT_NAMES = ["kept", "rest"]


def npy(array):
    saved = io.BytesIO()
    np.save(saved, array)
    return saved.getvalue()


def npz(save, **arrays):
    saved = io.BytesIO()
    save(saved, **arrays)
    return saved.getvalue()


def lines(items):
    return "".join(f"{item}\n" for item in items).encode()


NUMBERS = np.arange(1200, dtype="<i4") * 7919 % 201 - 100
POSITIVE = NUMBERS > 0
GRID = np.asfortranarray(np.resize(NUMBERS, (60, 70)))
ROWS = np.array([f'"a, {k}",{number}' for k, number in enumerate(NUMBERS[:500])])
# Sizes, and then runs of 32 literal bytes.
LZF = struct.pack("<II", 4950, 4800) + b"".join(b"\x1f" + run.tobytes() for run in NUMBERS.reshape(-1, 8))
WAV = struct.pack("<4sI8sIHHIIHH4sI", b"RIFF", 3636, b"WAVEfmt ", 16, 1, 1, 8000, 24000, 3, 24, b"data", 3600)
LAS = make_las(100, extras=EXTRAS, vlrs=[vlr("LASF_Projection")], evlrs=[vlr()])
FILES = {
    "las": LAS,
    "ply": b"ply\nformat ascii 1.0\nelement vertex 1200\nproperty int x\nend_header\n" + lines(NUMBERS),
    "pcd": b"FIELDS x\nSIZE 4\nTYPE I\nPOINTS 1200\nDATA binary_compressed\n" + LZF,
    "wav": WAV + NUMBERS.view("u1").reshape(-1, 4)[:, :3].tobytes(),
    "raw": NUMBERS.tobytes(),
    "small": NUMBERS[:10].tobytes(),
    "flat": lines(NUMBERS),
    "table": lines(["name,value", *ROWS]),
    "array": npy(NUMBERS),
    "fortran": npy(GRID),
    "stored": npz(np.savez, x=NUMBERS),
    "deflated": npz(np.savez_compressed, x=NUMBERS),
    "model": safetensors.numpy.save({"w": NUMBERS, "x": NUMBERS}),
    "flags": lines(POSITIVE.astype(int)),
    "set": npz(np.savez_compressed, x=NUMBERS, y=NUMBERS.reshape(-1, 1), other=NUMBERS[:3], version=3),
    **dict.fromkeys(OUTPUT_NAMES, OLD),
}


@dataclass
class Job:
    arguments: str
    results: dict  # by file name, with - for standard output; an npy result is an array, and an archive a dict of them
    stdin: bytes = b""


HEIGHTS = np.asarray(loaded(LAS).z)
KEPT, REST = NUMBERS[POSITIVE], NUMBERS[~POSITIVE]
JOBS = [
    Job("-t i32 -p >0 raw", {"-": KEPT.tobytes()}),
    Job("-t i32 -p >0 small --shard 1/1 -c", {"-": lines([POSITIVE[:10].sum()])}),
    Job("-t i32 -p >0 raw -o raw --rejects rest", {"raw": KEPT.tobytes(), "rest": REST.tobytes()}),
    Job("-t i32 -p >0 raw --to text -j 3 --chunk-size 1K", {"-": lines(KEPT)}),
    Job("-t i32 -p >0 --to npy -j 2 --chunk-size 2K", {"-": KEPT}, FILES["raw"]),
    Job("-t i32 --mask - raw -e index -o kept", {"kept": np.flatnonzero(POSITIVE).tobytes()}, POSITIVE.tobytes()),
    Job("-p >0 -m 300 -j 3 --chunk-size 1K", {"-": lines(KEPT[:300])}, FILES["flat"]),
    Job("--mask flags flat --shard 2/2 -p i>=1100", {"-": lines(NUMBERS[1100:][POSITIVE[1100:]])}),
    Job(
        "-p value>0 table -o kept --rejects rest -j 2 --chunk-size 2K",
        {"kept": lines(["name,value", *ROWS[POSITIVE[:500]]]), "rest": lines(["name,value", *ROWS[~POSITIVE[:500]]])},
    ),
    Job("-p >0 flat --to npy -o kept", {"kept": KEPT.astype("<f8")}),
    Job("-p x%2==1 array -o kept", {"kept": NUMBERS[NUMBERS % 2 == 1]}),
    Job("-p >0 fortran -o kept -j 2 --chunk-size 4K", {"kept": GRID[GRID > 0]}),
    Job("-p >0 --to raw", {"-": GRID[GRID > 0].tobytes()}, FILES["fortran"]),
    Job("-p >0 stored deflated array -o kept -j 2 --chunk-size 2K", {"kept": np.tile(KEPT, 3)}),
    Job(
        "-p >0 ply -s x -o kept --shard 1/1",
        {"kept": FILES["ply"][: -len(FILES["flat"])].replace(b"1200", b"%04d" % len(KEPT)) + lines(KEPT)},
    ),
    Job("-p >0 pcd --to raw", {"-": KEPT.tobytes()}),
    Job("-p true -o kept", {"kept": FILES["wav"]}, FILES["wav"]),
    Job("-p true -o kept -j 2 --chunk-size 2K", {"kept": LAS}, LAS),
    Job("-p z>100 las las -s z --to raw", {"-": np.tile(HEIGHTS[HEIGHTS > 100], 2).tobytes()}),
    Job("-p >0 --member x --to raw", {"-": KEPT.tobytes()}, FILES["model"]),
    Job("-p >0 stored array --to npz -o kept -j 2 --chunk-size 2K", {"kept": {"x": KEPT, "array": KEPT}}),
    Job("-p >0 --member x --to safetensors", {"-": {"w": NUMBERS, "x": KEPT}}, FILES["model"]),
    Job(
        "--together -p w>0 -o kept --rejects rest model",
        {"kept": {"w": KEPT, "x": KEPT}, "rest": {"w": REST, "x": REST}},
    ),
    Job(
        "--together -p x>0 set --member [xy] -o set -j 2 --chunk-size 4K",
        {"set": {"x": KEPT, "y": KEPT.reshape(-1, 1), "other": NUMBERS[:3], "version": np.array(3)}},
    ),
    Job("--together -p array>0 array flat -o . -j 2 --chunk-size 8K", {"array": KEPT, "flat": lines(KEPT)}),
    Job("--together --names a,b -p b.z>100 las las -e index --to raw", {"-": np.flatnonzero(HEIGHTS > 100).tobytes()}),
    Job("--together -p flat>0 -t i32 flat raw -e index", {"-": lines(np.flatnonzero(POSITIVE))}),
]


class Faults(Case):
    def setUp(self):
        super().setUp()
        self.log = self.folder / "log"
        self.files = self.folder / "files"
        self.files.mkdir()
        self.found = {}

    def attempt(self, job, **settings):
        """Runs the job on fresh files, and leaves in self.found what is there afterwards."""
        for name, content in FILES.items():
            if self.found.get(name) != content:
                (self.files / name).write_bytes(content)
        self.log.write_text("")
        run = subprocess.run(
            [*FAULTY, *job.arguments.split()],
            input=job.stdin,
            capture_output=True,
            cwd=self.files,
            env={**os.environ, "TMPDIR": str(self.files), "FAULT_LOG": str(self.log), **settings},
            timeout=120,
        )
        self.found = {path.name: path.read_bytes() for path in self.files.iterdir()}
        self.assertEqual(self.found.keys(), FILES.keys(), "a temporary file is left")
        return run

    def right_results(self, job):
        """The job's results as bytes, from a run with no fault that is itself checked."""
        run = self.attempt(job)
        self.assertEqual((run.returncode, run.stderr), (0, b""))
        results = {"-": run.stdout, **self.found}
        for name, wanted in job.results.items():
            if isinstance(wanted, bytes):
                self.assertEqual(results[name], wanted)
            elif isinstance(wanted, dict):
                content = results[name]
                found = np.load(io.BytesIO(content)) if content.startswith(b"PK") else safetensors.numpy.load(content)
                np.testing.assert_equal(dict(found), wanted)
            else:
                np.testing.assert_array_equal(np.load(io.BytesIO(results[name])), wanted, strict=True)
        return results

    def assert_right(self, run, right):
        self.assertEqual((run.returncode, run.stderr), (0, b""))
        self.assertEqual({"-": run.stdout, **self.found}, right)

    def assert_one_message(self, run):
        self.assertEqual(run.returncode, 1, run.stderr)
        self.assertRegex(run.stderr.decode(), r"\Agcompact: [^\n]+; [^\n]+\n\Z")

    def assert_nothing_lost(self, run, right, may_have_published):
        self.assertTrue(right["-"].startswith(run.stdout), "standard output is not a start of the right one")
        for name, content in self.found.items():
            self.assertIn(content, [FILES[name], right[name]] if may_have_published else [FILES[name]], name)
        # The input is replaced last, so its rejects are never lost.
        if self.found["raw"] != FILES["raw"]:
            self.assertEqual(self.found["rest"], right["rest"])

    def each_call(self, fault, jobs, judge, **settings):
        """Aims the fault at each call of each job in turn, and counts the calls hit."""
        hits = Counter()
        for job in jobs:
            right = self.right_results(job)
            for turn in itertools.count(1):
                with self.subTest(job=job.arguments, turn=turn):
                    run = self.attempt(job, FAULT=fault, FAULT_AT=str(turn), **settings)
                    call = self.log.read_text()
                    judge(run, right, call) if call else self.assert_right(run, right)
                if not self.log.read_text():
                    break
                hits[self.log.read_text()] += 1
        if os.environ.get("COUNT_FAULTS"):
            print(fault, hits.total(), dict(hits))
        return hits

    def judge_failure(self, run, right, call):
        if run.returncode == 0:
            # What was being read beyond --max-count is not judged.
            ahead = ["poll", "read", "calloc", "aligned_alloc"] if "-m" in run.args else []
            self.assertIn(call, ["close", "pthread_create", *ahead], "a failure went unnoticed")
            self.assert_right(run, right)
        else:
            self.assert_one_message(run)
            self.assert_nothing_lost(run, right, may_have_published=call == "rename")
            for name in FILES:
                self.assertEqual(f"{name} is already written" in run.stderr.decode(), self.found[name] != FILES[name])

    def test_each_call_fails_once(self):
        hits = self.each_call("once", JOBS, self.judge_failure)
        calls = (
            "open read pread write poll eventfd close rename fsync mmap mkostemp calloc aligned_alloc pthread_create"
        )
        self.assertCountEqual(hits, calls.split())

    def test_a_call_fails_among_inputs_that_are_done_apart(self):
        def judge(run, right, call):
            if run.returncode == 0:
                self.assertIn(call, ["close", "pthread_create"], "a failure went unnoticed")
                self.assert_right(run, right)
                return
            self.assert_one_message(run)
            self.assertLessEqual(set(run.stdout.splitlines()), set(right["-"].splitlines()))
            for name, content in self.found.items():
                self.assertIn(content, [FILES[name], right[name]], name)

        counts = lines(f"{name}:{len(KEPT)}" for name in ["model:w", "model:x", "stored:x", "flat"])
        jobs = [
            Job("-p >0 -c model stored flat -j 2", {"-": counts}),
            Job("-p >0 flat array -o . -j 2 --chunk-size 2K", {"flat": lines(KEPT), "array": KEPT}),
        ]
        self.each_call("once", jobs, judge)

    def test_calls_go_on_failing(self):
        self.each_call("onward", [job for job in JOBS if "-j" in job.arguments], self.judge_failure)

    def test_a_signal_follows_each_call(self):
        def judge(run, right, _call):
            self.assertEqual((run.returncode, run.stderr), (-signal.SIGTERM, b""))
            self.assert_nothing_lost(run, right, may_have_published=True)
            self.assertIn({"-": right["-"], **self.found}, [{"-": right["-"], **FILES}, right], "only one is new")

        self.each_call("signal", [job for job in JOBS if "--rejects" in job.arguments or "npy" in job.arguments], judge)

    def test_the_input_shrinks_before_each_call(self):
        # A mapped file fails in two ways: whole pages raise a signal, and part of one reads as zeros.
        for name, size in [("array", 2000), ("fortran", 2000), ("fortran", len(FILES["fortran"]) - 400)]:

            def judge(run, right, _call, name=name):
                self.found[name] = None
                if run.returncode == 0:
                    self.assertEqual(self.found["kept"], right["kept"])
                else:
                    self.assert_one_message(run)
                    self.assertRegex(run.stderr, b"shrank|the file ends after")
                    self.assertEqual(self.found["kept"], OLD)

            jobs = [job for job in JOBS if name in job.arguments.split() and "kept" in job.results]
            self.each_call("shrink", jobs, judge, FAULT_FILE=name, FAULT_SIZE=str(size))

    def test_short_and_interrupted_transfers(self):
        for job in JOBS:
            with self.subTest(job=job.arguments):
                right = self.right_results(job)
                self.assert_right(self.attempt(job, FAULT="stutter"), right)

    def test_pipes_that_do_not_block(self):
        numbers = np.resize(NUMBERS, 2 << 20)
        source = self.write("source", numbers.tobytes())
        input_end, feed_end = os.pipe()
        drain_end, output_end = os.pipe()
        os.set_blocking(input_end, False)
        os.set_blocking(output_end, False)
        command = [*FAULTY, "-t", "i32", "-p", ">0"]
        with subprocess.Popen(command, stdin=input_end, stdout=output_end) as run, open(drain_end, "rb") as drain:
            os.close(input_end)
            os.close(output_end)
            # The pauses let it meet an empty input, and then a full output.
            time.sleep(0.2)
            with subprocess.Popen(["cat", source], stdout=feed_end):
                os.close(feed_end)
                time.sleep(0.2)
                kept = drain.read()
        self.assertEqual(run.returncode, 0)
        self.assertTrue(kept == numbers[numbers > 0].tobytes())
