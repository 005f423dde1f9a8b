"""The program runs each kernel that the processor has the instructions for, and prefers the widest."""

import platform
from pathlib import Path

from support import CPU_KERNELS, EMULATOR, Case, runs_here

# From the narrowest to the widest, each with the flags by which Linux tells of its instructions.
NEEDS = {
    "x86_64": {"scalar": [], "avx2": ["avx2", "bmi2"], "avx512": ["avx512bw", "avx512dq", "avx512vl"]},
    "aarch64": {"scalar": [], "neon": []},
}


class Kernels(Case):
    def setUp(self):
        super().setUp()
        # qemu is named for the machine that it emulates.
        machine = EMULATOR[0].rpartition("qemu-")[2] if EMULATOR else platform.machine()
        flags = set(Path("/proc/cpuinfo").read_text().split())
        self.built = list(NEEDS[machine])
        self.runnable = [kernel for kernel, needs in NEEDS[machine].items() if flags.issuperset(needs)]

    # The other tests take the program's word for which kernels to try, so a wrong refusal would go unseen there.
    def test_just_those_run_that_the_processor_can(self):
        self.assertEqual(list(filter(runs_here, CPU_KERNELS)), self.runnable)

    def test_all_of_the_machines_are_built_in(self):
        listed = self.output("--version").decode().splitlines()[1].split()
        self.assertEqual([kernel for kernel in listed if kernel in CPU_KERNELS], self.built)

    def test_the_one_named_runs_or_else_the_widest(self):
        for options, kernel in [([], self.runnable[-1]), *((["-k", kernel], kernel) for kernel in self.runnable)]:
            self.assertIn(f"kernel  {kernel} on", self.launch(*options, "--stats", stdin="1\n").stderr.decode())
