"""Runs the command-line tests: those of the named modules, or all."""

import sys
import unittest
from pathlib import Path

loader = unittest.defaultTestLoader
names = sys.argv[1:]
suite = loader.loadTestsFromNames(names) if names else loader.discover(str(Path(__file__).parent))
result = unittest.TextTestRunner().run(suite)
failed = len({getattr(test, "test_case", test).id() for test, _ in result.failures + result.errors})
skipped = len(result.skipped)
wholly_skipped = sum(not hasattr(test, "test_case") for test, _ in result.skipped)
print(f"{result.testsRun - failed - wholly_skipped} passed, {failed} failed, {skipped} skipped")
sys.exit(not result.wasSuccessful() or result.testsRun == wholly_skipped)
