"""--explain, whose every level is checked against sums that NumPy takes directly."""

import re

import numpy as np
from support import KERNELS, Case
from test_chosen_fields import saved

ROW = re.compile(r"(position|input|selection|\w+-sweep \d|clear root|offsets|goes to|output)( .*|)")


class Explanation(Case):
    def rows(self, *arguments, **options):
        lines = self.output("--explain", *arguments, **options).decode().splitlines()
        rows = {found[1]: found for found in map(ROW.fullmatch, lines) if found}
        ends = [[cell.end() + row.start(2) for cell in re.finditer(r"[^ *]+", row[2])] for row in rows.values()]
        longest = max(ends, key=len)
        self.assertEqual(ends, [longest[: len(row)] for row in ends], "the columns are not aligned")
        return {label: row[2].replace("*", "").split() for label, row in rows.items()}

    def test_every_level_at_every_length(self):
        rng = np.random.default_rng(1)
        for count in range(1, 65):
            x = rng.integers(-99, 100, count)
            keep, depth = x > -40, (count - 1).bit_length()
            before = np.r_[0, np.pad(keep, (0, 2**depth - count)).cumsum()]
            ends = np.arange(1, 2**depth + 1)
            spans = ends & -ends  # the leaves below the highest node that each entry holds
            sums = before[ends] - before[ends - spans]
            expected = {"position": range(count), "input": x, "selection": keep.astype(int)}
            for level in range(1, depth + 1):
                expected[f"up-sweep {level}"] = before[ends] - before[ends - np.minimum(spans, 2**level)]
            for level in range(depth + 1):
                stride = 2 ** (depth - level)
                label = f"down-sweep {level}" if level else "clear root"
                expected[label] = np.where(spans >= stride, before[ends - stride], sums)
            expected["offsets"] = before[:count]
            expected["goes to"] = np.where(keep, before[:count].astype(str), ".")
            expected["output"] = x[keep]
            got = self.rows("-p", "> -40", "-k", KERNELS[count % len(KERNELS)], stdin=saved(x))
            self.assertEqual(list(got.items()), [(label, list(map(str, row))) for label, row in expected.items()])

    def test_the_output_is_that_of_a_plain_run(self):
        x = np.arange(40, dtype="f4") * 7 % 11 / 2
        pairs = np.c_[x, -x]
        table = "k\tv\r\n" + "".join(f"é{k}\t{value}\r\n" for k, value in enumerate(x))
        mask = self.write("mask.npy", saved(x > 2))
        for data, options in [
            (saved(x), []),
            (saved(x), ["-p", "x > prev(x)", "-v"]),
            (saved(x), ["--mask", mask, "-m", 5]),
            (saved(np.tile(x, 9)), ["--limit", 64, "-p", "i % 3 == 0"]),
            (saved(pairs), ["--rows", "-p", "$2 < -1"]),
            (saved(pairs), ["--names", "a,b", "-s", "i,b", "-p", "a > 1"]),
            (table, ["-p", "v > 2"]),
            (table, ["-p", "v > 2", "-s", "k"]),
            ("1.50 0 +2 0x10", []),
            (saved(x), ["-p", "false"]),
        ]:
            plain = self.output(*options, "--to", "text", stdin=data).decode().replace("\t", ",").split()
            for way in [[], ["-j", 3, "--chunk-size", 12]]:
                self.assertEqual(self.rows(*options, *way, stdin=data)["output"], plain[data is table :], options)

    def test_rows_stay_text_and_short(self):
        rows = self.rows("-f", "text", "-p", "v > 0", stdin=f'k,v\n"a\n\x1b",1\n{"é" * 40},2\n')
        self.assertEqual(rows["input"], ['"a\\x0a\\x1b",1', "é" * 21 + "..."])

    def test_rejects_and_nothing(self):
        self.rows("--rejects", "rest", stdin="1 0 2")
        self.assertEqual((self.folder / "rest").read_text(), "0\n")
        self.assertIn(b"no elements", self.output("--explain"))

    def test_refusals(self):
        for way in [[], ["--chunk-size", 10]]:
            self.refusal("--explain", *way, stdin="1 " * 65, status=2, naming=["64", "--limit"])
        self.refusal("--explain", stdin="1 2 oops", naming=["oops"])
        for other in [["-c"], ["--bench"]]:
            self.refusal("--explain", *other, status=2, naming=["--explain"])
        self.refusal("--explain", "--to", "raw", status=2, naming=["--to"])
