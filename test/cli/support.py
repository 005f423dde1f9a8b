"""What the command-line tests share: the program under test and a scratch folder."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("GCOMPACT", ROOT / "build/gcompact")).resolve()
EMULATOR = os.environ.get("EMULATOR", "").split()
COMMAND = [*EMULATOR, str(PROGRAM)]
# Random tests take one in so many of their cases.
STRIDE = int(os.environ.get("TEST_STRIDE", "1"))
# ThreadSanitizer holds back a signal from a thread that is waiting for a lock.
OPEN_TO_SIGNALS = ["-j", "1"] if os.environ.get("SANITIZED") == "thread" else []


CPU_KERNELS = ["scalar", "avx2", "avx512", "neon"]


def runs_here(kernel):
    """False only if the program says that this processor can't run it. Any other failure is raised."""
    run = subprocess.run([*COMMAND, "-k", kernel], input=b"1\n0\n", capture_output=True, timeout=120)
    if run.returncode == 1 and run.stderr.startswith(b"gcompact: this processor can't run the " + kernel.encode()):
        return False
    if (run.returncode, run.stdout, run.stderr) != (0, b"1\n", b""):
        raise RuntimeError(f"the {kernel} kernel is broken: {run}")
    return True


# The kernels that tests of results go through. `make test-gpu` names the GPU's.
KERNELS = os.environ.get("KERNELS", "").split() or list(filter(runs_here, CPU_KERNELS))


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def enterContext(self, manager):
        """Python 3.10 lacks this method."""
        value = manager.__enter__()
        self.addCleanup(manager.__exit__, None, None, None)
        return value

    def write(self, name, content):
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def launch(self, *arguments, stdin=b"", **options):
        stdin = stdin.encode() if isinstance(stdin, str) else stdin
        command = [*COMMAND, *map(str, arguments)]
        return subprocess.run(command, input=stdin, capture_output=True, cwd=self.folder, timeout=120, **options)

    def output(self, *arguments, **options):
        """Standard output of a run that must succeed without a word."""
        run = self.launch(*arguments, **options)
        self.assertEqual((run.returncode, run.stderr), (0, b""), arguments)
        return run.stdout

    def refusal(self, *arguments, status=1, naming=(), **options):
        """The message of a run that must fail with this status and name these things."""
        run = self.launch(*arguments, **options)
        message = run.stderr.decode()
        self.assertEqual(run.returncode, status, message)
        self.assertTrue(message.startswith("gcompact: "), message)
        for words in naming:
            self.assertIn(words, message)
        return message
