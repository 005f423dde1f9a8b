"""Runs the examples of docs/python.md and the README, and compares what they print with the page."""

import contextlib
import doctest
import re
import tempfile
import unittest
from pathlib import Path

from homes import Home, installed

ROOT = Path(__file__).resolve().parents[2]


class Examples(unittest.TestCase):
    def run_example(self, code):
        for library in re.findall(r"^>>> import (\w+)", code, re.MULTILINE):
            installed(library)
        if "torch.compile" in code and installed("torch").__version__ < "2.8":
            self.skipTest("this PyTorch is too old for operators")
        if "cuda" in code:
            Home("torch-gpu")
        example = doctest.DocTestParser().get_doctest(code, {}, "example", None, None)
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            outcome = doctest.DocTestRunner().run(example)
        self.assertEqual(outcome.failed, 0)
        self.assertGreater(outcome.attempted, 1)

    def test_each_prints_what_the_page_says(self):
        for page in "docs/python.md", "README.md":
            examples = re.findall("```pycon\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
            self.assertTrue(examples, page)
            for number, code in enumerate(examples):
                with self.subTest(page, number=number):
                    self.run_example(code)
