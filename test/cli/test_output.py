"""Nothing is lost: files appear whole or not at all, and every other kind of output works."""

import errno
import io
import os
import resource
import shlex
import signal
import subprocess
import time

import numpy as np
from support import COMMAND, OPEN_TO_SIGNALS, Case

NUMBERS, KEPT, REST, OLD = b"1\n0\n2\n", b"1\n2\n", b"0\n", b"old\n"
MANY = b"1\n0\n" * 100_000


class OutputCase(Case):
    def setUp(self):
        super().setUp()
        self.write("in", NUMBERS)

    def files(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir() if path.is_file()}

    def shell(self, script):
        script = f'gcompact() {{ {shlex.join(COMMAND)} "$@"; }}\n{script}'
        return subprocess.run(
            ["bash", "-c", script], stdin=subprocess.DEVNULL, capture_output=True, cwd=self.folder, timeout=120
        )

    def shell_output(self, script):
        run = self.shell(script)
        self.assertEqual((run.returncode, run.stderr), (0, b""), script)
        return run.stdout

    def assert_shell_refuses(self, script, status, words):
        run = self.shell(script)
        self.assertEqual(run.returncode, status, run.stderr)
        self.assertIn(words, run.stderr.decode())


class WholeOrNothing(OutputCase):
    def setUp(self):
        super().setUp()
        self.write("kept", OLD)
        self.before = self.files()

    def start_and_hold(self, **options):
        """A run that has written to both outputs, and waits for more input."""
        command = [*COMMAND, "-o", "kept", "--rejects", "rest", *OPEN_TO_SIGNALS]
        run = self.enterContext(subprocess.Popen(command, stdin=subprocess.PIPE, cwd=self.folder, **options))
        self.addCleanup(run.kill)
        run.stdin.write(NUMBERS)
        run.stdin.flush()
        deadline = time.monotonic() + 120
        while sorted(self.files().values()) != sorted([*self.before.values(), KEPT, REST]):
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)
        self.assertEqual(self.files()["kept"], OLD)
        return run

    def test_bad_input(self):
        for arguments, content in [([], MANY + b"oops\n"), (["-f", "raw", "-t", "i32"], MANY + b"\0")]:
            self.refusal(*arguments, "--chunk-size", "16K", "-o", "kept", "--rejects", "rest", stdin=content)
            self.assertEqual(self.files(), self.before)

    def test_bad_input_that_is_also_the_output(self):
        self.write("in", MANY + b"oops\n")
        self.refusal("in", "-o", "in", naming=["in:200001:"])
        self.assertEqual(self.files(), {**self.before, "in": MANY + b"oops\n"})

    def test_a_mask_found_too_long_at_the_very_end(self):
        self.refusal("in", "--mask", "-", "-o", "kept", stdin="1 1 1 1", naming=["4 flags"])
        self.assertEqual(self.files(), self.before)

    def test_no_room(self):
        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

        self.refusal("-o", "kept", "--rejects", "rest", stdin=MANY, preexec_fn=limit_file_size, naming=["make room"])
        self.assertEqual(self.files(), self.before)

    def test_one_output_failing_holds_back_the_other(self):
        self.refusal("in", "-o", "kept", "--rejects", "/dev/full", naming=["/dev/full", "No space left"])
        self.refusal("in", "-o", "/dev/full", "--rejects", "kept", naming=["/dev/full", "No space left"])
        self.refusal("in", "-o", "kept", "--rejects", "absent/rest", naming=["absent/rest", "No such file"])
        self.assertEqual(self.files(), self.before)

    def test_signals(self):
        for number in [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGPWR, signal.SIGVTALRM]:
            with self.subTest(signal=number.name):
                run = self.start_and_hold(preexec_fn=lambda number=number: signal.signal(number, signal.SIG_DFL))
                run.send_signal(number)
                self.assertEqual(run.wait(120), -number)
                self.assertEqual(self.files(), self.before)

    def test_a_rename_that_is_bound_to_fail_holds_back_the_other(self):
        run = self.start_and_hold(stderr=subprocess.PIPE)
        (self.folder / "rest").mkdir()
        self.assertIn(b"rest: cannot write: Is a directory", run.communicate(timeout=120)[1])
        self.assertEqual((run.returncode, self.files()), (1, self.before))

    def test_a_signal_that_the_caller_ignores(self):
        run = self.start_and_hold(preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
        run.send_signal(signal.SIGHUP)
        run.stdin.close()
        self.assertEqual(run.wait(120), 0)
        self.assertEqual(self.files(), {"in": NUMBERS, "kept": KEPT, "rest": REST})

    def test_nothing_kept_gives_an_empty_file(self):
        self.output("in", "-p", ">9", "-o", "kept")
        self.assertEqual(self.files(), {"in": NUMBERS, "kept": b""})


class Replacing(OutputCase):
    def test_the_input(self):
        self.write("in", MANY)
        self.output("in", "-o", "in", "--chunk-size", "16K", "-j", 3)
        self.assertEqual(self.files(), {"in": b"1\n" * 100_000})

    def test_the_input_by_its_rejects(self):
        self.assertEqual(self.output("in", "--rejects", "in"), KEPT)
        self.assertEqual(self.files(), {"in": REST})

    def test_through_symbolic_links(self):
        (self.folder / "sub").mkdir()
        (self.folder / "first").symlink_to("sub/second")
        (self.folder / "sub/second").symlink_to("../target")
        for inversion, wanted in [([], KEPT), (["-v"], REST)]:  # the target is made, and then replaced
            self.output("in", *inversion, "-o", "first")
            self.assertEqual(self.files()["target"], wanted)
            self.assertTrue((self.folder / "first").is_symlink() and (self.folder / "sub/second").is_symlink())

    def test_names_that_cannot_be_written(self):
        (self.folder / "loop").symlink_to("loop")
        for name, code in [("loop", errno.ELOOP), ("in/a", errno.ENOTDIR), ("a/b", errno.ENOENT)]:
            self.refusal("in", "-o", name, naming=[f"{name}: cannot write", os.strerror(code)])
        self.assertEqual(self.files(), {"in": NUMBERS})

    def test_the_longest_name_and_a_number_as_a_name(self):
        self.output("in", "-o", "n" * 255, "--rejects", "1")
        self.assertEqual(self.files(), {"in": NUMBERS, "n" * 255: KEPT, "1": REST})


class Clashes(OutputCase):
    def test_writing_into_a_file_being_read(self):
        for script in [
            "gcompact in >>in",
            "gcompact <in >>in",
            "gcompact in 1<>in",
            "gcompact in -o /dev/stdout >>in",
            "gcompact in --rejects /dev/fd/7 7>>in",
            "seq 3 | gcompact --mask in >>in",
        ]:
            self.assert_shell_refuses(script, 1, "the output is also the input")
            self.assertEqual(self.files(), {"in": NUMBERS})

    def test_two_outputs_that_name_one_file(self):
        (self.folder / "link").symlink_to("new")
        os.link(self.write("old", OLD), self.folder / "twin")
        before = self.files()
        for outputs in [
            "-o new --rejects new",
            "-o new --rejects ./new",
            "-o link --rejects new",
            "-o old --rejects twin",
            "--rejects old >>old",
            "--rejects -",
        ]:
            self.assert_shell_refuses(f"gcompact in {outputs}", 2, "one file")
            self.assertEqual(self.files(), before)

    def test_one_name_in_two_directories(self):
        self.assertEqual(self.shell_output("mkdir a; gcompact in -o a/x --rejects x; cat a/x x"), KEPT + REST)

    def test_a_descriptor_that_the_caller_left_closed(self):
        for number in range(3, 7):
            self.refusal("in", "-o", "kept", "--rejects", f"/dev/fd/{number}", naming=[f"/dev/fd/{number}: cannot"])
            self.assertEqual(self.files(), {"in": NUMBERS})


class Streams(OutputCase):
    def test_appending(self):
        (self.folder / "link").symlink_to("/dev/stdout")
        for option in ["", "-o -", "-o /dev/stdout", "-o /dev/fd/1", "-o /proc/self/fd/1", "-o link"]:
            self.write("log", OLD)
            self.assertEqual(self.shell_output(f"gcompact in {option} >>log; cat log"), OLD + KEPT, option)

    def test_a_file_under_a_directory_descriptor(self):
        self.assertEqual(self.shell_output("gcompact in -o /dev/fd/7/kept 7<. && cat kept"), KEPT)

    def test_npy_after_and_before_other_output(self):
        for ending in [">out", ">>out", "| cat >out"]:
            script = f"rm -f out; {{ echo old; gcompact in --to npy; echo end; }} {ending}; cat out"
            stream = io.BytesIO(self.shell_output(script))
            self.assertEqual((stream.readline(), list(np.load(stream)), stream.read()), (OLD, [1, 2], b"end\n"))

    def test_a_standard_input_that_is_part_read(self):
        self.assertEqual(self.shell_output("{ read -r first; gcompact; } <in"), b"2\n")

    def test_standard_input_is_left_after_a_binary_array(self):
        self.write("in", b"title\n\1\0\2tail")
        script = "{ read -r first; gcompact -t u8 -f raw --limit 3; cat; } <in"
        self.assertEqual(self.shell_output(script), b"\1\2tail")

    def test_fifos(self):
        script = "mkfifo a b; cat in >a & gcompact a -o b & cat b; wait; test -p b"
        self.assertEqual(self.shell_output(script), KEPT)

    def test_process_substitution(self):
        self.assertEqual(self.shell_output("gcompact <(cat in) -o >(cat)"), KEPT)

    def test_devices(self):
        self.assertEqual(self.output("-t", "u8", "/dev/zero", "--limit", 5, "-v"), bytes(5))
        self.assertEqual(self.output("/dev/null", "-c"), b"0\n")
        self.assertEqual(self.shell_output("gcompact in --to npy --rejects /dev/fd/1 >/dev/null"), b"")

    def test_a_kernel_file_that_gives_no_size(self):
        self.assertEqual(self.output("/proc/sys/kernel/pid_max", "-c"), b"1\n")

    def test_closed_standard_streams(self):
        self.assert_shell_refuses("gcompact in >&-", 1, "(standard output): cannot write")
        self.assert_shell_refuses("gcompact <&-", 1, "(standard input): cannot read")
        self.assertEqual(self.shell_output("gcompact in -o kept --stats <&- >&- 2>&-; cat kept"), KEPT)

    def run_into_closed_pipe(self, **options):
        read_end, write_end = os.pipe()
        os.close(read_end)
        with open(write_end, "wb") as pipe:
            command = [*COMMAND, "in", "--rejects", "rest"]
            run = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, cwd=self.folder, timeout=120, **options)
        self.assertEqual(self.files(), {"in": NUMBERS})
        return run.returncode, run.stderr

    def test_a_closed_pipe_ends_the_run_silently(self):
        self.assertEqual(self.run_into_closed_pipe(), (-signal.SIGPIPE, b""))

    def test_a_closed_pipe_is_reported_if_its_signal_is_ignored(self):
        message = b"gcompact: (standard output): cannot write: Broken pipe; check the command that reads it\n"
        self.assertEqual(self.run_into_closed_pipe(restore_signals=False), (1, message))
