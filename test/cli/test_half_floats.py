"""Every f16 and bf16 pattern is written as the shortest decimal that reads back as it."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal

import numpy as np
from support import Case

PATTERNS = np.arange(1 << 16, dtype="<u2")
EXACT = Context(prec=200)


def shortest(below, value, above, is_even):
    """By exact arithmetic: of the shortest decimals that round to the value, the nearest."""
    low, high = (EXACT.divide(EXACT.add(value, neighbour), 2) for neighbour in (below, above))
    for digits in range(1, 9):
        near = [Context(prec=digits, rounding=way).plus(value) for way in (ROUND_FLOOR, ROUND_CEILING)]
        fitting = [number for number in near if low < number < high or (is_even and number in (low, high))]
        if fitting:
            return fitting[0] if len(fitting) == 1 else Context(prec=digits).plus(value)
    raise AssertionError(value)


class HalfFloats(Case):
    def check(self, type_name, values):
        arguments = ["-t", type_name, "-p", "true"]
        text = self.output("-f", "raw", *arguments, "--to", "text", stdin=PATTERNS.tobytes())
        words = text.decode().split()
        finite = [Decimal(value) for value in values[: 1 << 15] if math.isfinite(value)]
        finite.append(EXACT.subtract(EXACT.multiply(finite[-1], 2), finite[-2]))
        wanted = [shortest(*finite[k - 1 : k + 2], is_even=k % 2 == 0) for k in range(1, len(finite) - 1)]
        wrong = [(word, right) for word, right in zip(words[1:], wanted, strict=False) if Decimal(word) != right]
        self.assertEqual(wrong[:5], [])
        positive, negative = words[: 1 << 15], words[1 << 15 :]
        self.assertEqual([positive[0], *set(positive[len(finite) :]), positive[len(finite) - 1]], ["0", "nan", "inf"])
        self.assertTrue(negative == [word if word == "nan" else f"-{word}" for word in positive])

        back = np.frombuffer(self.output("-f", "text", *arguments, "--to", "raw", stdin=text), "<u2")
        np.testing.assert_array_equal(back[~np.isnan(values)], PATTERNS[~np.isnan(values)])

    def test_f16(self):
        self.check("f16", PATTERNS.view("<f2").tolist())

    def test_bf16(self):
        self.check("bf16", (PATTERNS.astype("<u4") << 16).view("<f4").tolist())
