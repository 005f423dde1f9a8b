"""Runs each command of docs/recipes.md and the NumPy beside it, and compares all that they write."""

import contextlib
import io
import os
import re
import shlex
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from support import COMMAND, KERNELS, ROOT, Case

DATA = ROOT / "data"


def recipes():
    """(title, shell, python) for each section, which must hold one block of each."""
    for section in (ROOT / "docs/recipes.md").read_text().split("\n### ")[1:]:
        (shell,), (python,) = (re.findall(f"```{kind}\n(.*?)```", section, re.DOTALL) for kind in ("sh", "python"))
        yield section.partition("\n")[0], shell, python


@contextlib.contextmanager
def working_in(folder):
    """contextlib.chdir, which Python 3.10 lacks."""
    before = os.getcwd()
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(before)


def content_of(path):
    """Zip files are compared by their members."""
    if path.suffix != ".npz":
        return path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        return [(name, archive.read(name)) for name in archive.namelist()]


def files_in(folder):
    return {str(path.relative_to(folder)): content_of(path) for path in folder.rglob("*") if path.is_file()}


class Recipes(Case):
    def workplace(self, name):
        folder = self.folder / name
        folder.mkdir()
        (folder / "data").symlink_to(DATA)
        return folder

    def run_python(self, title, code):
        folder = self.workplace(f"{title} (NumPy)")
        with working_in(folder), contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(code, {"np": np})
        return printed.getvalue().encode(), files_in(folder)

    def run_shell(self, title, code, kernel):
        folder = self.workplace(f"{title} ({kernel})")
        script = f'gcompact() {{ {shlex.join(COMMAND)} -k {kernel} "$@"; }}\n{code}'
        run = subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=folder, capture_output=True, timeout=120)
        return run, files_in(folder)

    def test_commands_agree_with_numpy(self):
        expected = {title: self.run_python(title, python) for title, _, python in recipes()}
        self.assertGreaterEqual(len(expected), 12)
        jobs = [(title, shell, kernel) for title, shell, _ in recipes() for kernel in KERNELS]
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(lambda job: self.run_shell(*job), jobs))
        for (title, _, kernel), (run, files) in zip(jobs, results, strict=True):
            with self.subTest(title, kernel=kernel):
                self.assertEqual((run.returncode, run.stderr), (0, b""))
                self.assertEqual((run.stdout, files), expected[title])
                self.assertTrue(run.stdout or any(files.values()), "the recipe keeps nothing")

    def test_samples_are_what_the_generator_makes(self):
        subprocess.run([sys.executable, "-B", DATA / "generate.py", self.folder], check=True)
        made = files_in(self.folder)
        self.assertIn("signal.f32", made)
        self.assertEqual(made, {name: (DATA / name).read_bytes() for name in made})
