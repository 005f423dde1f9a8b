"""run.py PATH...: runs the Python tests in those folders and files, and counts the skips."""

import sys
import unittest
from pathlib import Path


def tests_at(path):
    path = path.resolve(strict=True)
    folder, pattern = (path, "test_*.py") if path.is_dir() else (path.parent, path.name)
    return unittest.TestLoader().discover(str(folder), pattern)


result = unittest.TextTestRunner().run(unittest.TestSuite(tests_at(Path(name)) for name in sys.argv[1:]))
failed = len({getattr(test, "test_case", test).id() for test, _ in result.failures + result.errors})
skipped = len(result.skipped)
wholly_skipped = sum(not hasattr(test, "test_case") for test, _ in result.skipped)
for reason in sorted({reason for _, reason in result.skipped}):
    print(f"SKIPPED: {reason}")
print(f"{result.testsRun - failed - wholly_skipped} passed, {failed} failed, {skipped} skipped")
sys.exit(not result.wasSuccessful() or result.testsRun == wholly_skipped)
