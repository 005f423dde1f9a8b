"""Each limit gets a refusal that states it, under caps on memory and time; just below it, the job works."""

import itertools
import os
import resource
import struct
import subprocess
import unittest

from support import COMMAND, EMULATOR, Case

KIB = 1 << 10
MIB = 1 << 20
# Sanitizers and emulators map far more than the program uses, and are far slower.
IS_NATIVE = not EMULATOR and not os.environ.get("SANITIZED")


def capped(mebibytes):
    """Options for a run that is killed if it is greedy or slow. Stacks count, so runs name their threads."""

    def apply_caps():
        resource.setrlimit(resource.RLIMIT_DATA, (mebibytes * MIB, mebibytes * MIB))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    return {"preexec_fn": apply_caps} if IS_NATIVE else {}


def npy(description, data, header_size):
    header = f"{{'descr': {description}, 'fortran_order': False, 'shape': (1,)}}".ljust(header_size - 1) + "\n"
    return b"\x93NUMPY\2\0" + struct.pack("<I", len(header)) + header.encode() + data


class LimitCase(Case):
    def works(self, *arguments, expected, stdin=b"", memory=48):
        got = self.output("-b", "cpu", "-j", 2, *arguments, stdin=stdin, **capped(memory))
        self.assertTrue(got == expected, got[:100])

    def refused(self, *arguments, limit, stdin=b"", status=1, memory=48):
        options = {"stdin": stdin, "status": status, "naming": ["limit", limit], **capped(memory)}
        message = self.refusal("-b", "cpu", "-j", 2, *arguments, **options)
        self.assertLess(len(message), 600)
        return message


class Companions(LimitCase):
    def test_a_chunk_counts_every_column(self):
        rows = 12_000
        short = {self.write("short.bin", b"\1" * rows): ["-t", "u8"], self.write("short.txt", b"1\n" * rows): []}
        lines = (b"a" * 4095 + b"\n") * rows
        long = {self.write("long.bin", b"\0" + lines[1:]): ["-t", "u8[4096]"], self.write("long.txt", lines): []}
        for first, second in itertools.product(short, long):
            job = ["--together", "--names=a,b", "-p", "a > 0", *short[first], *long[second], first, second, "-c"]
            self.works(*job, expected=b"%d\n" % rows, memory=32)


class Predicates(LimitCase):
    def test_length(self):
        longest = ("x in (" + ",".join(map(str, range(12000))) + ")").ljust(64 * KIB)
        self.works("-p", longest, stdin="-1 11999 12000", expected=b"11999\n")
        self.refused("-p", longest + " ", limit="64 KiB", status=2)
        self.refused("-p", longest, "-p", "x", limit="64 KiB", status=2)

    def test_long_chains_are_not_nesting(self):
        self.works("-p", "x" + "+x" * 32000 + " == 32001", stdin="1 2", expected=b"1\n")

    def test_nesting(self):
        for opening, closing in [("(", ")"), ("abs(", ")"), ("-", ""), ("not ", "")]:
            with self.subTest(opening):
                self.works("-p", opening * 100 + "x" + closing * 100, stdin="0 1", expected=b"1\n")
                for depth in [101, 12000]:
                    self.refused("-p", opening * depth + "x" + closing * depth, limit="100", status=2)


class Numbers(LimitCase):
    LONGEST = "1." + "0" * (4 * KIB - 2)

    def test_in_text(self):
        self.works("-p", "== 1", stdin=f"0 {self.LONGEST}", expected=f"{self.LONGEST}\n".encode())
        for text, predicate in [("0\n{}0\n", "> 0"), ("a,b\n0,{}0\n", "b > 0"), ("\n{}0", "> 0")]:
            self.assertIn(":2:", self.refused("-p", predicate, stdin=text.format(self.LONGEST), limit="4 KiB"))

    def test_in_a_predicate(self):
        self.works("-p", "== " + self.LONGEST, stdin="0 1", expected=b"1\n")
        self.refused("-p", f"== {self.LONGEST}0", limit="4 KiB", status=2)

    def test_a_flat_number_is_refused_before_it_is_all_read(self):
        for start in [b"", b"1 2\n3 "]:
            self.refused(stdin=start + b"7" * (65 * MIB), limit="4 KiB")


class Rows(LimitCase):
    MEMORY = 512

    def test_longest_row(self):
        text = b'a,b\n1,"' + b'some ""quoted"" text, and a break\n'.ljust(64) * (MIB - 1) + b" " * 59 + b'"\n'
        self.assertEqual(len(text), len("a,b\n") + 64 * MIB)
        self.works("-p", "a > 0", stdin=text, expected=text, memory=self.MEMORY)
        longer = self.write("longer.csv", text[:-2] + b' "\n')
        self.assertIn(":2:", self.refused("-p", "a > 0", longer, limit="64 MiB", memory=self.MEMORY))

    def test_longest_header(self):
        header = b"a," + b"b" * (64 * MIB - 3) + b"\n"
        self.works("-p", "a > 0", "-c", stdin=header + b"1,2\n", expected=b"1\n", memory=self.MEMORY)
        self.assertIn(":1:", self.refused("-p", "a > 0", stdin=b" " + header, limit="64 MiB", memory=self.MEMORY))

    def test_an_unclosed_quote_in_an_endless_input(self):
        command = [*COMMAND, "-b", "cpu", "-j", "2", "-p", "a > 0"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, bufsize=0, **pipes, **capped(self.MEMORY)) as run:
            with self.assertRaises(BrokenPipeError):
                run.stdin.write(b'a,b\n1,"open\n')
                for _ in range(256):
                    run.stdin.write(b"2,3\n" * (MIB // 4))
            self.assertRegex(run.stderr.read(), b":2: .* limit of 64 MiB")
        self.assertEqual(run.returncode, 1)

    def test_a_flat_line_has_no_limit(self):
        count = 65 * MIB // 31
        for first in [b"[1.5,", b"#N/A,"]:
            self.works(
                "-p", "< 0", "-c", stdin=first + b"-0.5000000000000,".ljust(31) * count, expected=b"%d\n" % count
            )

    def test_ten_thousand_columns(self):
        header, first, second = (",".join(f"{start}{k}" for k in range(10000)) + "\n" for start in ["c", "", "-"])
        self.works("-p", "c9999 < 0", stdin=header + first + second, expected=(header + second).encode())

    def test_a_thousand_names_among_a_hundred_thousand(self):
        header, first, second = (",".join(f"{start}{k}" for k in range(100_000)) + "\n" for start in ["c", "", "-"])
        predicate = " and ".join(f"C{k} < 0" for k in range(99, 100_000, 100))
        self.works("-p", predicate, "-e", "index", stdin=header + first + second, expected=b"1\n")


class Binary(LimitCase):
    def test_record(self):
        kept, dropped = b"\1" + bytes(16 * MIB - 1), bytes(16 * MIB)
        largest = f"a:u8,pad[{16 * MIB - 1}]"
        self.works("-t", largest, "-p", "a", self.write("two", dropped + kept), expected=kept, memory=256)
        for layout in [largest + ",u8", f"f64[{2 * MIB + 1}]", f"f64[{2**61}]", f"u8,pad[{2**64 + 1}]"]:
            self.refused("-t", layout, "-p", "$1", limit="16 MiB", status=2)

    def test_npy_record(self):
        self.refused("-p", "$1", stdin=npy(f"[('a', '<f8', ({2 * MIB + 1},))]", b"", 116), limit="16 MiB")

    def test_npy_header(self):
        self.works("--to", "text", stdin=npy("'|u1'", b"\7", MIB - 12), expected=b"7\n")
        self.refused(stdin=npy("'|u1'", b"\7", MIB + 1), limit="1 MiB")
        self.refused(stdin=b"\x93NUMPY\2\0\xff\xff\xff\xff", limit="1 MiB")


@unittest.skipUnless(IS_NATIVE, "sanitizers and emulators reserve address space of their own")
class AddressSpace(Case):
    def test_many_threads_fit_where_two_do(self):
        def apply_cap():
            resource.setrlimit(resource.RLIMIT_AS, (96 * MIB, 96 * MIB))

        path = self.write("in", b"1\n0\n" * 4 * MIB)
        for threads in [2, 64, 1024]:
            got = self.output("-b", "cpu", "-j", threads, "--to", "raw", path, preexec_fn=apply_cap)
            self.assertTrue(got == struct.pack("<d", 1) * 4 * MIB, threads)


class Messages(Case):
    HOSTILE = "\x1b[2J\x07\x9b\udcff" + "z" * 200

    def assert_tame(self, *arguments, **options):
        message = self.refusal(*arguments, **options)
        self.assertIn("\\x1b[2J\\x07\\xc2\\x9b\\xffzzz", message)
        self.assertIn("z...", message)
        self.assertTrue(message.replace("\n", "").isprintable(), message)
        self.assertLess(len(message), 700)

    def test_file_names(self):
        name = self.HOSTILE + "z" * 40
        self.assert_tame(name)
        self.assert_tame("-o", name + "/out")
        self.assert_tame("--mask", name)
        self.write(name, "1 oops")
        self.assert_tame(name)

    def test_tokens_and_column_names(self):
        token = os.fsencode(self.HOSTILE)
        self.assert_tame("-f", "text", "-d", ",", "-p", "b", stdin=b"a,b\n1," + token)
        self.refusal("-f", "text", "-p", "b", stdin=b"a," + token + b"\n1,2\n", status=2, naming=["are a, or $1 to"])
        self.assert_tame("-f", "text", "-p", "$3", stdin=token + b",a\n1,2\n", status=2)

    def test_arguments(self):
        for option in ["--from", "--limit", "--delimiter"]:
            self.assert_tame(option, self.HOSTILE, status=2)
        self.assert_tame("-p", f"`{self.HOSTILE}` > 0", stdin="a\n1\n", status=2)


class Cliffs(LimitCase):
    def test_a_safetensors_header_that_would_swell(self):
        for item in [b"{}", b"[]", b'""', b'{"":0}', b'"\\"",{}']:
            header = b'{"a":[' + b",".join([item] * 2_000_000) + b"]}"
            path = self.write("model", struct.pack("<Q", len(header)) + header)
            message = self.refusal("-c", path, **capped(48))
            self.assertIn("20 times", message)

    def test_few_descriptors(self):
        def limit_descriptors():
            resource.setrlimit(resource.RLIMIT_NOFILE, (24, 24))

        names = [self.write(f"{k}.txt", "1 0\n" * 9999).name for k in range(100)]
        job = ["-j", 64, *names, "--to", "npy", "-o", "kept/", "--rejects", "dropped/"]
        self.output(*job, preexec_fn=limit_descriptors)
        sizes = [path.stat().st_size for path in self.folder.glob("*/*.npy")]
        self.assertEqual(sizes, [128 + 8 * 9999] * 200)

    @unittest.skipUnless(IS_NATIVE, "it measures time")
    def test_a_list_is_built_once(self):
        def seconds(files):
            before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
            counts = self.output("-c", "-p", "in @list", *["data"] * files)
            self.assertEqual(counts, b"data:2\n" * files)
            return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before

        self.write("list", "\n".join(map(str, range(0, 2_000_000, 2))))
        self.write("data", "1 2 3 4")
        self.assertLess(seconds(200), 10 * seconds(2))
