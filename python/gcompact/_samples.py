"""Samples of evenly spaced elements, by which a result's length is estimated.

Each has a step and a start picked at random, so no pattern in the data can keep time with it.
"""

from functools import lru_cache
from itertools import count
from math import isqrt
from random import Random

# About one element is sampled for every so many bytes that the results might take.
_BYTES_PER_SAMPLE = 48 << 10
_LEAST_STEP = 17
_CHOICES = 32
# Its own generator, so that the caller's seeded numbers stay as they are.
_random = Random().random


def _prime_from(least: int) -> int:
    return next(number for number in count(least) if all(number % k for k in range(2, isqrt(number) + 1)))


@lru_cache(maxsize=256)
def steps_for(element_size: int) -> tuple[int, ...]:
    """Primes spread over an octave, so that they share no factor with a period. Empty if all must be counted."""
    if element_size > _BYTES_PER_SAMPLE:
        return ()
    least = max(_BYTES_PER_SAMPLE // element_size, _LEAST_STEP)
    return tuple(sorted({_prime_from(least + least * k // _CHOICES) for k in range(_CHOICES)}))


def pick_two(steps: tuple[int, ...]) -> tuple[int, int]:
    """They differ."""
    first = int(_random() * len(steps))
    return steps[first], steps[first - 1 - int(_random() * (len(steps) - 1))]


def first_of(step: int) -> int:
    return int(_random() * step)


def upper_bound(found: int, step: int) -> int:
    """On how many there are in all: the sample's number, plus four standard deviations."""
    return (found + 4 * isqrt(found) + 8) * step
