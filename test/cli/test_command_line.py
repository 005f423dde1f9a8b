"""Options, exit statuses and messages."""

import os
import re
import subprocess

from support import COMMAND, KERNELS, PROGRAM, Case

NUMBERS = "-2\n0\n1\n3\n"
WITHOUT_GPU = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}


class Options(Case):
    def test_spellings_and_their_order(self):
        self.write("in", NUMBERS)
        self.write("-in", NUMBERS)
        for line in ["-p >0 in", "in -p>0", "--pred=>0 in", "--pre >0 in", "-vp <=0 in", "-p >0 -- -in", "-p >0 -"]:
            self.assertEqual(self.output(*line.split(), stdin=NUMBERS), b"1\n3\n", line)

    def test_what_they_do(self):
        for line, wanted in [
            ("", "-2 1 3"),
            ("-p >-5 -p <2 -p !=0", "-2 1"),
            ("-p -x>0", "-2"),
            ("--invert", "0"),
            ("--count --emit count", "3"),
            ("-p >9", ""),
            ("-p >9 -c", "0"),
            ("--max-count 2", "-2 1"),
            ("--max-count 0", ""),
            ("--limit 3", "-2 1"),
            ("--skip-lines 1", "1 3"),
            ("--skip-bytes 1", "2 1 3"),
            ("--emit index", "0 2 3"),
            ("--emit mask", "1 0 1 1"),
            ("--emit scan", "0 1 1 2"),
            ("--na 0 --na 3 -p isnan -c", "2"),
            ("--backend cpu --kernel scalar --threads 1024 --chunk-size 1", "-2 1 3"),
        ]:
            self.assertEqual(self.output(*line.split(), stdin=NUMBERS).decode().split(), wanted.split(), line)

    def test_sizes_count_in_powers_of_1024(self):
        for size, wanted in [("010", 10), ("2K", 2 << 10), ("2k", 2 << 10), ("1M", 1 << 20)]:
            self.assertEqual(int(self.output("-t", "u8", "/dev/zero", "-vc", "--limit", size)), wanted)
        self.assertEqual(self.output("--chunk-size", "1G", self.write("in", "1\n")), b"1\n")

    def test_an_output_name_chooses_the_format(self):
        for name, start in [("a.TXT", b"1\t2\n"), ("a.csv", b"1,2\n"), ("a.npy", b"\x93NUMPY"), ("a.dat", b"\1\2")]:
            self.output("-t", "u8[2]", "-p", "$1", "-o", name, stdin=b"\1\2\0\3")
            self.assertTrue((self.folder / name).read_bytes().startswith(start), name)
        self.output("-t", "u8", "--to", "raw", "-o", "a.txt", stdin=b"\1\0")
        self.assertEqual((self.folder / "a.txt").read_bytes(), b"\1")


class Messages(Case):
    def assert_messages(self, status, cases):
        for line, *words in cases:
            with self.subTest(line=line):
                message = self.refusal(*line.split(), stdin=NUMBERS, status=status, naming=words)
                self.assertRegex(message, r"\A[^\n]+; [^\n]+\n\Z")

    def test_wrong_options(self):
        cases = [
            ("--colour", "'--colour'", "--help"),
            ("-vZ", "'-Z'"),
            ("--skip 1", "'--skip'", "several"),
            ("-p", "--pred needs a value"),
            ("--rejects", "--rejects needs a value"),
            ("--count=3", "--count takes no value"),
            ("a b --shard 1/2", "'a' and 'b'", "--shard"),
            ("a b --mask m", "'a' and 'b'", "--mask"),
            ("- -", "standard input", "once"),
            ("-o a -o b", "--output is given twice"),
            ("-t f32 -t f64", "--type is given twice"),
        ]
        self.assert_messages(2, cases)

    def test_wrong_values(self):
        cases = [
            ("--from csv", "'csv'", "text, raw, npy, npz"),
            ("--to or", "'or'", "text, raw, npy, npz, safetensors, ply, pcd, las or wav"),
            ("--emit=", "--emit", "values, index"),
            ("-b cuda", "auto, cpu or gpu"),
            ("-k avx", "scalar, avx2"),
            ("-t f33", "f33"),
            ("--output=", "--output", "not empty"),
            ("-d ab", "one ASCII character"),
            ("--comment //", "one ASCII character"),
            ("--bench=1K,", "--bench=1K,1M,1G"),
            ("-j 0", "--threads", "from 1 to 1024"),
            ("-j 1025", "from 1 to 1024"),
            ("--chunk-size 2G", "from 1 to 1073741824"),
            *[(f"--limit={size}", "whole number") for size in ["", "-1", "1.5", "1e3", "1KB", "9" * 20, "9999999999G"]],
        ]
        self.assert_messages(2, cases)

    def test_options_that_do_not_go_together(self):
        cases = [
            ("-c -e index", "--emit or --count"),
            ("-b gpu -k scalar", "scalar", "--backend"),
            ("-b cpu -k fused", "fused", "--backend"),
            ("--mask -", "both be standard input"),
            ("--mask /dev/stdin -", "both be standard input"),
            ("--json", "--bench"),
            ("--bench -o out", "--output", "--bench"),
            ("--bench=1K in", "sizes or a FILE"),
            ("--from raw", "--type"),
            ("--from raw -t u8 --header", "--from text"),
        ]
        self.assert_messages(2, cases)

    def test_bad_input(self):
        self.write("words", "1\n2\nthree\n")
        self.write("binary", bytes(range(10)))
        cases = [
            ("absent", "absent: cannot open", "No such file"),
            ("--mask absent", "absent: cannot open"),
            (".", "is a directory"),
            ("words", "words:3: ", "'three'"),
            ("-t i32 binary -c", "binary: byte 8: 2 bytes are left over", "--type"),
            ("binary", "binary: ", "--type"),
            ("-t i32", "(standard input): ", "--from text"),
            ("--skip-lines 5", "after 4 lines", "--skip-lines"),
            ("--skip-bytes 11 binary", "after 10 bytes", "--skip-bytes"),
            ("-o /dev/full", "/dev/full: cannot write", "make room"),
            ("-c -o /dev/full", "/dev/full: cannot write"),
        ]
        self.assert_messages(1, cases)

    def test_what_precedes_bad_input_is_written(self):
        for chunk_size in [1, 100]:
            run = self.launch("--chunk-size", chunk_size, "-j", 3, stdin="1\n0\n2\noops\n3\n")
            self.assertEqual((run.returncode, run.stdout), (1, b"1\n2\n"))

    def test_a_wrong_predicate_gets_a_caret(self):
        *_, predicate, caret = self.refusal("-p", "x > 0 and ?", stdin=NUMBERS, status=2).splitlines()
        self.assertEqual(caret.index("^"), predicate.index("?"))

    def test_names_are_escaped_and_cut_short(self):
        self.refusal(os.fsdecode(b"a\n\x1b[2J\xff\xc3\xa9"), naming=[r"a\x0a\x1b[2J\xffé: cannot open"])
        for arguments, status in [(["n" * 9000], 1), (["-o", "n" * 9000], 1), (["--" + "n" * 9000], 2)]:
            self.assertLess(len(self.refusal(*arguments, status=status, naming=["n..."])), 400)


class Reports(Case):
    def test_help_leads_with_examples_and_lists_real_options(self):
        text = self.output("--help").decode()
        self.assertEqual(self.output("absent", "-h", "--colour").decode(), text)
        self.assertLess(text.index("seq -3 3 | gcompact"), text.index("-p, --pred"))
        for option in re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", self.output("--help=all").decode(), re.MULTILINE):
            self.assertNotIn(b"is not an option", self.launch(option, "--help").stderr)

    def test_version_lists_the_kernels(self):
        first, second, *_ = self.output("--version").decode().splitlines()
        self.assertRegex(first, r"^gcompact \d+\.\d+\.\d+$")
        self.assertLessEqual({"kernels:", "scalar", *KERNELS}, set(second.split()))

    def test_help_that_cannot_be_written(self):
        with open("/dev/full", "wb") as full:
            run = subprocess.run([*COMMAND, "--help"], stdout=full, stderr=subprocess.PIPE)
        self.assertEqual(run.returncode, 1)
        self.assertIn(b"No space left", run.stderr)

    def test_stats(self):
        run = self.launch("--stats", "-k", "scalar", self.write("in", NUMBERS))
        self.assertEqual((run.returncode, run.stdout), (0, b"-2\n1\n3\n"))
        *counts, time = run.stderr.decode().splitlines()
        wanted = ["read    4 elements, 9 B", "kept    3 (75.0%)", "kernel  scalar on 1 thread: asked for with --kernel"]
        self.assertEqual(counts, wanted)
        self.assertRegex(time, r"^time    [\d.]+ [mu]?s, [\d.]+ GB/s$")

    def test_stats_of_nothing_and_of_a_failure(self):
        self.assertIn(b"kept    0 (0.0%)", self.launch("--stats").stderr)
        self.assertNotIn("kept", self.refusal("--stats", stdin="1\noops\n"))


class Slips(Case):
    def test_a_long_option_with_one_dash_writes_no_file(self):
        for word, meant in [("-count", "--count"), ("-out", "--output")]:
            self.refusal(word, stdin=NUMBERS, status=2, naming=[meant])
        self.assertEqual(list(self.folder.iterdir()), [])
        self.output("-cofile", stdin=NUMBERS)
        self.assertEqual((self.folder / "file").read_text(), "3\n")

    def test_bit_operators_between_comparisons(self):
        integers = ["-f", "text", "-t", "i32", "-p"]
        for predicate in ["x>0 & x<3", "x == 1 | x == 3", "x > -1 & x in (1, 3)"]:
            self.refusal(*integers, predicate, stdin=NUMBERS, status=2, naming=["brackets"])
        for predicate in ["(x>0) & (x<3)", "0 < (x & 3) < 2", "x & 3 == 1", "1 == x & 3 and x < 3"]:
            self.assertEqual(self.output(*integers, predicate, stdin=NUMBERS), b"1\n")

    def test_a_short_form_after_another_field(self):
        table = "x,y\n1,2\n7,4\n"
        for predicate in ["y > 0 and < 5", "y != prev"]:
            self.refusal("-p", predicate, stdin=table, status=2, naming=["field before"])
        for predicates in [["x > 0 and < 5"], ["y > 0 and x < 5"], ["y > 0", "-p", "< 5"]]:
            self.assertEqual(self.output("-c", "-p", *predicates, stdin=table), b"1\n")

    def test_habits_of_other_languages(self):
        for predicate, advice in [
            ("=>0", "'>='"),
            ("x<>0", "'!='"),
            ("x//2>4", "floor(x / 2)"),
            ("x>0 AND x<4", "'and'"),
        ]:
            self.refusal("-p", predicate, stdin=NUMBERS, status=2, naming=[advice])

    def test_a_part_may_not_replace_the_whole(self):
        whole = self.write("whole", NUMBERS)
        self.refusal("whole", "--shard", "1/2", "-o", "whole", status=2, naming=["lose the other parts"])
        self.assertEqual(whole.read_text(), NUMBERS)


class Backends(Case):
    def test_asking_for_a_gpu_that_is_not_there(self):
        kept = self.write("kept", "old")
        for choice in [["-b", "gpu"], ["-k", "fused"], ["-k", "blelloch"]]:
            message = self.refusal(*choice, "-o", "kept", stdin=NUMBERS, env=WITHOUT_GPU)
            self.assertRegex(message, "GPU|driver|nvcc")
            self.assertEqual((list(self.folder.iterdir()), kept.read_text()), ([kept], "old"))

    def test_auto_does_without_one(self):
        self.assertEqual(self.output("-b", "auto", "-c", stdin=NUMBERS, env=WITHOUT_GPU), b"3\n")

    def test_auto_says_why_it_stays_on_the_cpu(self):
        if b"fused" not in self.output("--version"):
            self.skipTest("this build has no GPU kernels")
        os.truncate(self.write("zeros", b""), 64 << 20)
        for options, reason in [([], "expected"), (["--limit", "1K"], "too small"), (["-m", "1"], "--max-count")]:
            run = self.launch("-t", "f32", "zeros", "-c", "--stats", *options, env=WITHOUT_GPU)
            self.assertEqual(run.stdout, b"0\n")
            self.assertIn(reason, run.stderr.decode())

    def test_auto_falls_back_from_a_job_that_wants_a_gpu(self):
        os.truncate(self.write("zeros", b""), 64 << 30)
        command = [*COMMAND, "-t", "f32", "zeros", "-j", "1", "-p", "sqrt(" * 50 + "x" + ")" * 50 + "== 0"]
        with_full_gpu = {**os.environ, "LD_LIBRARY_PATH": str(PROGRAM.with_name("full-gpu"))}
        for environment in [WITHOUT_GPU, with_full_gpu]:
            with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=self.folder, env=environment) as run:
                self.assertEqual(run.stdout.read(8), bytes(8))
                run.kill()
        if b"fused" in self.output("--version"):
            self.refusal("-b", "gpu", stdin=NUMBERS, env=with_full_gpu, naming=["out of memory"])

    def test_a_kernel_of_another_processor_is_no_substitute(self):
        foreign = "avx2" if b"neon" in self.output("--version") else "neon"
        self.refusal("-k", foreign, stdin=NUMBERS, naming=[foreign])
