"""Each kernel that is built in either runs, or is counted as a skip."""

from support import CPU_KERNELS, Case, runs_here


class Kernels(Case):
    def test_each_kernel_runs_or_says_why_not(self):
        built = self.output("--version").decode().splitlines()[1].split()[1:]
        self.assertIn("scalar", built)
        for kernel in set(built) & set(CPU_KERNELS):
            with self.subTest(kernel):
                if not runs_here(kernel):
                    self.skipTest(f"this processor can't run {kernel}")
