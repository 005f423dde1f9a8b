"""Guesses a result's length from earlier calls. Programs often keep about the same share, call after call."""

from ._libraries.base import SLIGHT_WASTE

# A guess that falls short costs a second run, so it is offered only after this many would have been right.
_LEAST_STREAK = 2


class Forecast:
    """Threads may share one: a wrong guess costs only time."""

    def __init__(self, element_size: int) -> None:
        self._slack = SLIGHT_WASTE // 2 // max(element_size, 1) + 1
        self._share = 0.0
        self._streak = 0

    def room(self, count: int) -> int | None:
        """For the kept of `count` elements: enough, and not so much that the result must be copied out of it."""
        if self._streak < _LEAST_STREAK:
            return None
        room = int(self._share * count * 1.1) + self._slack
        return room if room < count else count

    def learn(self, kept: int, count: int) -> bool:
        """Returns whether its guess was, or would have been, right."""
        expected = self._share * count
        was_right = abs(kept - expected) < expected / 10 + self._slack
        self._streak = self._streak + 1 if was_right else 0
        self._share = kept / (count or 1)
        return was_right
