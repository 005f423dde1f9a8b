"""Inputs that pause, and the progress bar on a terminal."""

import contextlib
import fcntl
import io
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios
import time

import numpy as np
from support import COMMAND, OPEN_TO_SIGNALS, Case

# Only a run that hangs waits this long.
PATIENCE = 120


class LiveCase(Case):
    def start(self, *arguments, **streams):
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, **streams}
        run = subprocess.Popen([*COMMAND, *map(str, arguments)], bufsize=0, cwd=self.folder, **streams)
        self.enterContext(run)
        self.addCleanup(run.kill)
        return run

    def exchange(self, run, given, wanted):
        """Sends bytes, and expects an answer while the input stays open."""
        run.stdin.write(given)
        answer = b""
        while len(answer) < len(wanted) and select.select([run.stdout], [], [], PATIENCE)[0]:
            answer += (more := run.stdout.read(4096))
            if not more:
                break
        self.assertEqual(answer, wanted)

    def assert_ends_with(self, run, wanted):
        self.assertEqual((run.communicate(timeout=PATIENCE)[0], run.returncode), (wanted, 0))


class Pauses(LiveCase):
    def test_text_with_an_unfinished_number(self):
        for threads in [1, 4]:
            run = self.start("-p", ">0", "-j", threads)
            self.exchange(run, b"1\n-2\n3", b"1\n")
            self.exchange(run, b"4\n-5\n6", b"34\n")
            self.assert_ends_with(run, b"6\n")

    def test_a_flat_line_that_never_ends(self):
        run = self.start()
        self.exchange(run, b"1 0 2 ", b"1\n2\n")
        self.exchange(run, b"0 3 ", b"3\n")
        self.assert_ends_with(run, b"")

    def test_a_table_paused_within_quotes(self):
        run = self.start("-p", "value > 0")
        self.exchange(run, b'name,value\na,1\nb,0\n"c\n', b"name,value\na,1\n")
        self.exchange(run, b'd",2\n', b'"c\nd",2\n')
        self.assert_ends_with(run, b"")

    def test_raw_paused_within_an_element(self):
        run = self.start("-t", "i16", "-p", "x > prev", "--to", "text", "-j", 3)
        self.exchange(run, b"\1\0\2\0\3", b"2\n")
        self.exchange(run, b"\1\1\0", b"259\n")
        self.assert_ends_with(run, b"")

    def test_npy_paused_within_its_magic_and_header(self):
        saved = io.BytesIO()
        np.save(saved, np.array([1, 0, 2, 3], "u1"))
        content = saved.getvalue()
        run = self.start("--to", "text")
        for piece in [content[:3], content[3:40]]:
            run.stdin.write(piece)
            time.sleep(0.2)
        self.exchange(run, content[40:-1], b"1\n2\n")
        self.exchange(run, content[-1:], b"3\n")
        self.assert_ends_with(run, b"")

    def test_the_run_ends_without_waiting_for_more_input(self):
        for arguments, status in [(["-m", 2], 0), (["--limit", 3], 0), ([], 1)]:
            run = self.start(*arguments, "-j", 4, stderr=subprocess.DEVNULL)
            self.exchange(run, b"1\n0\n", b"1\n")
            self.exchange(run, b"2\noops\n", b"2\n")
            self.assertEqual(run.wait(PATIENCE), status)

    def test_the_run_ends_without_waiting_for_more_of_the_mask(self):
        self.write("in", b"\7" * 4096)
        run = self.start("-t", "u8", "in", "--mask", "-", "-m", 3, "--chunk-size", 8, "-j", 4)
        self.exchange(run, b"\1" + bytes(7), b"\7")
        self.exchange(run, b"\1" * 8, b"\7\7")
        self.assertEqual(run.wait(PATIENCE), 0)


class Terminal:
    """A pseudo-terminal, and what a person would see on it."""

    def __init__(self, columns):
        self.master, self.device = pty.openpty()
        fcntl.ioctl(self.device, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        self.received = ""

    def listen(self, seconds):
        while select.select([self.master], [], [], seconds)[0]:
            self.received += os.read(self.master, 65536).decode()

    def hang_up(self):
        os.close(self.device)
        self.device = None
        with contextlib.suppress(OSError):  # how Linux says that all has been read
            while more := os.read(self.master, 65536):
                self.received += more.decode()

    def close(self):
        os.close(self.master)
        if self.device is not None:
            os.close(self.device)

    def bars(self):
        return re.findall(r"\n([^\r\n\x1b]+)\x1b\[A", self.received)

    def screen(self):
        rows, row, column = [""], 0, 0
        for piece in re.findall(r"\r|\n|\x1b\[[AJ]|[^\r\n\x1b]+", self.received):
            if piece == "\r":
                column = 0
            elif piece == "\n":
                row += 1
                rows += [""] * (row == len(rows))
            elif piece == "\x1b[A":
                row -= 1
            elif piece == "\x1b[J":
                rows[row:] = [rows[row][:column]]
            else:
                rows[row] = rows[row][:column] + piece + rows[row][column + len(piece) :]
                column += len(piece)
        return "\n".join(rows)


class ProgressBar(LiveCase):
    def start_on_terminal(self, *arguments, columns=80, streams=("stdout", "stderr")):
        terminal = self.enterContext(contextlib.closing(Terminal(columns)))
        return self.start(*arguments, **dict.fromkeys(streams, terminal.device)), terminal

    def feed_until(self, run, terminal, condition):
        """Sends ones, and returns how many."""
        deadline, count = time.monotonic() + PATIENCE, 0
        while not condition():
            self.assertLess(time.monotonic(), deadline, terminal.received)
            run.stdin.write(b"1\n")
            count += 1
            terminal.listen(0.05)
        return count

    def finish(self, run, terminal, status=0):
        run.communicate(timeout=PATIENCE)
        self.assertEqual(run.returncode, status)
        terminal.hang_up()
        return terminal.screen()

    def test_it_comes_after_a_second_and_gives_way_to_the_count(self):
        started = time.monotonic()
        run, terminal = self.start_on_terminal("-c")
        count = self.feed_until(run, terminal, terminal.bars)
        self.assertGreaterEqual(time.monotonic() - started, 1)  # a slow machine only adds to this
        self.assertRegex(terminal.bars()[0], r"^[\d.]+ \w+ read, [\d.]+ \w+/s, \d+ kept, \d+ s$")
        self.assertEqual(self.finish(run, terminal), f"{count}\n")

    def test_it_stays_away_where_it_is_unwanted(self):
        declined = self.start_on_terminal("-c", "--no-progress")
        among_results = self.start_on_terminal()
        while_typing = self.start_on_terminal("-c", streams=["stdin", "stderr"])
        redirected = self.start("-c", stderr=subprocess.PIPE)
        for _ in range(15):
            for run in [declined[0], among_results[0], redirected]:
                run.stdin.write(b"1\n")
            os.write(while_typing[1].master, b"1\n")
            time.sleep(0.1)
        os.write(while_typing[1].master, b"\4")
        for (run, terminal), screen in [(declined, "15\n"), (among_results, "1\n" * 15), (while_typing, "1\n" * 15)]:
            self.assertEqual((self.finish(run, terminal), terminal.bars()), (screen, []))
        self.assertEqual(redirected.communicate(timeout=PATIENCE), (b"15\n", b""))

    def test_when_asked_for_it_does_not_mix_with_results(self):
        for outputs in [[], ["-v", "-o", "kept", "--rejects", "/dev/stderr"]]:
            run, terminal = self.start_on_terminal("--progress", *outputs)
            count = self.feed_until(run, terminal, lambda terminal=terminal: len(terminal.bars()) >= 3)
            self.assertEqual(self.finish(run, terminal), "1\n" * count)

    def test_it_gives_way_to_a_message(self):
        run, terminal = self.start_on_terminal("--progress", "-o", "kept")
        self.feed_until(run, terminal, terminal.bars)
        run.stdin.write(b"oops\n")
        self.assertRegex(self.finish(run, terminal, status=1), r"\Agcompact: [^\n]*oops[^\n]*\n\Z")

    def test_it_goes_on_while_the_input_is_silent(self):
        run, terminal = self.start_on_terminal("--progress", "-c")
        deadline = time.monotonic() + PATIENCE
        while len({bar.split(", ")[-1] for bar in terminal.bars()}) < 2:
            self.assertLess(time.monotonic(), deadline, terminal.received)
            terminal.listen(0.05)
        self.assertEqual(self.finish(run, terminal), "0\n")

    def test_it_leaves_a_warning_and_the_words_of_other_commands_whole(self):
        run, terminal = self.start_on_terminal("--progress", "-c")
        run.stdin.write(b"RIFF\xff\xff\xff\xffWAVEfmt " + struct.pack("<IHHIIHH", 16, 1, 1, 8000, 16000, 2, 16))
        run.stdin.write(b"data\xff\xff\xff\xff")
        self.feed_until(run, terminal, terminal.bars)
        run.send_signal(signal.SIGSTOP)  # so that the test's own words are not cut by a drawing
        os.waitpid(run.pid, os.WUNTRACED)
        os.write(terminal.device, b"zcat: oh\n")
        run.send_signal(signal.SIGCONT)
        run.stdin.write(b"\1")
        self.assertRegex(self.finish(run, terminal), r"\Azcat: oh\ngcompact: warning: [^\n]*frame[^\n]*\n\d+\n\Z")

    def test_a_signal_clears_it(self):
        run, terminal = self.start_on_terminal("--progress", "-o", "kept", *OPEN_TO_SIGNALS)
        self.feed_until(run, terminal, terminal.bars)
        run.terminate()
        run.wait(PATIENCE)
        self.assertEqual(self.finish(run, terminal, status=-signal.SIGTERM), "")

    def test_it_fits_the_width(self):
        self.write("in", b"\1" * 8192)
        for columns, pattern in [
            (200, r"\[#{10} {10}\]  50%  4 KiB read, [\d.]+ \w+/s, 4096 kept, \d+ s"),
            (36, r"\[#{4} {5}\]  50%  4 KiB read"),
            (16, r"\[##  \]  50%"),
            (4, r"\[ \]"),
        ]:
            arguments = ["--progress", "-t", "u8", "in", "--chunk-size", "4K", "-o", "kept"]
            run, terminal = self.start_on_terminal(*arguments, columns=columns)
            self.assertEqual(self.finish(run, terminal), "")
            self.assertRegex(terminal.bars()[0], f"^{pattern}$")

    def test_one_bar_covers_several_files(self):
        names = [self.write(str(k), b"1" * 1000).name for k in range(4)]
        for outputs in [["-o", "joined"], ["-o", "folder/"], ["-c"]]:
            job = ["--progress", "-f", "raw", "-t", "u8", "-j", 1, *names, "/dev/stdin", *outputs]
            run, terminal = self.start_on_terminal(*job)
            self.feed_until(run, terminal, lambda terminal=terminal: re.search(r" 4\d\d[1-9] kept", terminal.received))
            screen = self.finish(run, terminal)
            self.assertRegex(screen, r"\A(\d:1000\n){4}/dev/stdin:\d+\n\Z" if "-c" in job else r"\A\Z")

    def test_its_total_is_that_of_all_the_files(self):
        names = [self.write(str(k), b"1" * 1000).name for k in range(4)]
        run, terminal = self.start_on_terminal("--progress", "-f", "raw", "-t", "u8", "-j", 1, *names, "-o", "d/")
        self.finish(run, terminal)
        self.assertIn(" 25%", terminal.bars()[0])

    def test_passing_over_earlier_parts_stays_within_the_bar(self):
        self.write("in", b"1\n" * 4000)
        run, terminal = self.start_on_terminal("--progress", "in", "--shard", "4/4", "-p", "i > 3998")
        self.assertEqual(self.finish(run, terminal), "1\n")
        self.assertIn("] 100%", terminal.bars()[0])
