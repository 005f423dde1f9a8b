"""Runs the Python tests in the given folders and files, one on each core.

The status is 0 if some passed and none failed, 77 if all were skipped, and otherwise 1.
"""

import argparse
import faulthandler
import multiprocessing
import os
import re
import sys
import unittest
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ALL_SKIPPED = 77


@dataclass
class Outcome:
    verdict: str
    complaints: list[str]
    skip_reasons: list[str]
    cpu_seconds: float


class Result(unittest.TestResult):
    """Also knows whether the test, or any of its subtests, ran to its end."""

    has_passed_a_part = False

    def addSuccess(self, test):
        self.has_passed_a_part = True

    def addSubTest(self, test, subtest, error):
        super().addSubTest(test, subtest, error)
        self.has_passed_a_part |= error is None


def flattened(suite):
    for member in suite:
        yield from flattened(member) if isinstance(member, unittest.TestSuite) else [member]


def name_of(test):
    """FILE.CLASS.TEST, or FILE for one that fails or skips as it is imported."""
    return re.sub(r"^unittest\.loader\.\w+\.", "", test.id())


def file_of(name):
    return name.partition(".")[0]


@cache
def tests_at(path):
    path = path.resolve(strict=True)
    folder, pattern = (path, "test_*.py") if path.is_dir() else (path.parent, path.name)
    tests = {name_of(test): test for test in flattened(unittest.TestLoader().discover(str(folder), pattern))}
    if empty := {file.stem for file in folder.glob(pattern)} - set(map(file_of, tests)):
        sys.exit(f"there are no tests in {', '.join(sorted(empty))}")
    return tests


def cpu_seconds():
    return sum(os.times()[:4])


def run_test(path, name):
    test, result, start = tests_at(path)[name], Result(), cpu_seconds()
    unittest.TestSuite([test]).run(result)
    complaints = [f"FAILED: {part}\n{trace}" for part, trace in result.failures + result.errors]
    complaints += [f"FAILED: {part} was expected to fail\n" for part in result.unexpectedSuccesses]
    verdict = "failed" if complaints else "passed" if result.has_passed_a_part else "skipped"
    return Outcome(verdict, complaints, [reason for _, reason in result.skipped], cpu_seconds() - start)


def run_tests(tests, jobs):
    outcomes = {}
    # Neither CUDA nor JAX survives a fork. The handler names the test in which a worker crashes.
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), faulthandler.enable) as pool:
        try:
            for name, future in [(name, pool.submit(run_test, path, name)) for path, name in tests]:
                outcomes[name] = future.result()
                for complaint in outcomes[name].complaints:
                    print(complaint, flush=True)
        finally:
            pool.shutdown(cancel_futures=True)
    return outcomes


def is_within(name, group):
    return f"{name}.".startswith(f"{group}.")


def chosen_tests(paths, left_out):
    found = [(path, name) for path in paths for name in tests_at(path)]
    for group in left_out:
        if not any(is_within(name, group) for _, name in found):
            sys.exit(f"there is no test '{group}' to leave out")
    return [(path, name) for path, name in found if not any(is_within(name, group) for group in left_out)]


def print_skips(outcomes):
    for file in sorted(set(map(file_of, outcomes))):
        own = [outcome for name, outcome in outcomes.items() if file_of(name) == file]
        if reasons := sorted({reason for outcome in own for reason in outcome.skip_reasons}):
            extent = "all" if all(outcome.verdict == "skipped" for outcome in own) else "part"
            print(f"SKIPPED {extent} of {file}: {'; '.join(reasons)}")


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    parser.add_argument("--without", nargs="*", default=[], metavar="FILE[.CLASS[.TEST]]", help="leave these out")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="run this many at a time")
    parser.add_argument("--slowest", type=int, default=3, metavar="N", help="name the N that took most CPU time")
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    tests = chosen_tests(arguments.paths, arguments.without)
    if not tests:
        sys.exit("there are no tests to run")
    outcomes = run_tests(tests, arguments.jobs)
    for name in sorted(outcomes, key=lambda name: -outcomes[name].cpu_seconds)[: arguments.slowest]:
        print(f"{outcomes[name].cpu_seconds:.1f} s of CPU: {name}")
    print_skips(outcomes)
    counts = Counter(outcome.verdict for outcome in outcomes.values())
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 1 if counts["failed"] else 0 if counts["passed"] else ALL_SKIPPED


if __name__ == "__main__":
    sys.exit(main())
