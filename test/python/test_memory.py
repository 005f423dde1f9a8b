"""The bound on a call's peak memory, seen through NumPy's allocator."""

import random
import tracemalloc
from unittest import mock

import numpy as np
from homes import InHome, gcompact


class Peak(InHome):
    def check(self, array, expected_length, calls):
        adapter, peaks = gcompact._libraries.library_of(np.ndarray), []
        shorten = adapter.shorten

        # NumPy 2.5 reports an array twice while it shrinks in place, so that moment is left out.
        def shorten_unseen(buffer, shape):
            peaks.append(tracemalloc.get_traced_memory()[1])
            result = shorten(buffer, shape)
            tracemalloc.reset_peak()
            return result

        self.enterContext(mock.patch.object(adapter, "shorten", shorten_unseen))
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        for _ in range(calls):
            peaks.clear()
            tracemalloc.reset_peak()
            before = tracemalloc.get_traced_memory()[0]
            result = gcompact.compact(array, "> 0")
            peaks.append(tracemalloc.get_traced_memory()[1])
            self.assertLessEqual(max(peaks) - before, 1.25 * result.nbytes + (32 << 20))
            self.assertEqual((len(result), result.flags.owndata), (expected_length, True))

    def test_data_whose_period_is_a_samples_step(self):
        steps = gcompact._samples.steps_for(4)
        for periods in [steps[0]], [2 * steps[-1]], [16411], [1024], steps:
            array = np.zeros(20_000_000, "f4")
            for period in periods:
                array[::period] = 1
            self.check(array, np.count_nonzero(array), calls=8)

    def test_a_large_result(self):
        array = np.tile(np.float32([1, 1, 1, 0, 0, 0]), 4_000_000)
        self.check(array[::-1], len(array) // 2, calls=3)

    def test_a_run_of_large_results_does_not_mislead_the_next_call(self):
        array = np.ones(20_000_000, "f4")
        for kept in len(array), 7_000_000, 100_000, 0:
            array[kept:] = 0
            self.check(array, kept, calls=4)

    def test_sampling_leaves_the_callers_random_numbers_alone(self):
        state = random.getstate()
        gcompact.compact(np.zeros(6_000_000, "f4"))
        self.assertEqual(random.getstate(), state)
