"""Has make build the extension and the command, so that the Python package needs no build rules of its own."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

BUILD = os.environ.get("GCOMPACT_BUILD", "build/pip")
MAKE = ["make", "--silent", f"BUILD={BUILD}", f"PYTHON={shlex.quote(sys.executable)}"]


def ask_make(goal: str) -> str:
    return subprocess.check_output([*MAKE, goal], text=True).strip()


class BuildWithMake(build_ext):
    def build_extension(self, extension: Extension) -> None:
        nvcc_from_wheel = next((str(path) for root in sys.path for path in Path(root).glob("nvidia/cu*/bin/nvcc")), "")
        command = [*MAKE, f"--jobs={len(os.sched_getaffinity(0))}", f"WHEEL_NVCC={nvcc_from_wheel}", "all", "python"]
        subprocess.run(command, env={"CFLAGS": "-O3"} | os.environ, check=True)
        destination = Path(self.get_ext_fullpath(extension.name))
        destination.parent.mkdir(parents=True, exist_ok=True)
        self.copy_file(f"{BUILD}/python/gcompact/_native.abi3.so", destination)


if reason := ask_make("print-unfit-python"):
    sys.exit(f"gcompact {reason}")

setup(
    version=ask_make("print-version"),
    setup_requires=ask_make("print-nvcc-wheels").split(),
    ext_modules=[Extension("gcompact._native", sources=[], py_limited_api=True)],
    data_files=[
        ("bin", [f"{BUILD}/gcompact"]),
        ("share/man/man1", ["man/gcompact.1"]),
        ("share/man/man5", ["man/gcompact.5"]),
    ],
    cmdclass={"build_ext": BuildWithMake},
    options={"build": {"build_base": f"{BUILD}/setuptools"}, "bdist_wheel": {"py_limited_api": "cp311"}},
)
