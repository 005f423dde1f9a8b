"""Calls that follow others like them, and so have a cached job and a forecast of their length."""

import numpy as np
from homes import HOMES, gcompact, in_homes

# Each share lasts long enough to be trusted.
SHARES = [share for share in (0.5, 0.52, 0.9, 0.01, 0, 1, 0.2) for _ in range(4)]


class Repeats:
    def test_the_share_kept_and_the_length_may_change(self):
        for share in SHARES:
            count = int(self.random.integers(1, 30_000))
            key, rows = self.random.random(count, "f4"), self.random.integers(99, size=(count, 2, 3), dtype="i2")
            keep, params = key < np.float32(share), {"t": float(share)}
            ours, ours_rows = self.put(key), self.put(rows)
            self.same(gcompact.compact(ours, "< t", params=params), key[keep])
            self.same(gcompact.compact(ours, "< t", params=params, invert=True), key[~keep])
            self.same(gcompact.compact(ours_rows, mask=self.put(keep)), rows[keep])
            self.same(gcompact.index(ours, "< t", params=params), np.flatnonzero(keep))
            by_name = gcompact.compact({"rows": ours_rows, "key": ours}, "key < t", params=params)
            self.assertEqual(list(by_name), ["rows", "key"])
            self.same(by_name["rows"], rows[keep])
            for container in tuple, list:
                both = gcompact.compact(container([ours, ours_rows]), "< t", params=params)
                self.assertIs(type(both), container)
                self.same(both[1], rows[keep])

    def test_an_unusual_call_after_plain_ones(self):
        array = np.arange(-50, 50, dtype="f4")
        ours = self.put(array)
        for _ in range(4):
            gcompact.compact((ours, ours), "> t", params={"t": 1})
        for other in array[::2], array.astype("f8"), array[:0]:
            self.same(gcompact.compact((self.put(other),) * 2, "> t", params={"t": 1})[1], other[other > 1])
        self.same(gcompact.compact((ours[:50], ours[::2]), "> t", params={"t": -9})[1], array[::2][array[:50] > -9])
        self.same(gcompact.compact((ours, ours), "> t", params={"t": 2**63})[0], array[:0])
        self.same(gcompact.compact((ours,), "> t", mask=ours < 9, params={"t": 1.5})[0], array[52:59])
        self.assertRaisesRegex(ValueError, "must begin", gcompact.compact, (ours, ours[1:]), "> t", params={"t": 1})


class NumPyRepeats:
    def test_each_result_has_its_own_arrays_type(self):
        for metadata in [{"enum": {"A": 1}}, None, {"enum": {"B": 1}}, None]:
            array = np.array([0, 1, 2], np.dtype("i1", metadata=metadata) if metadata else "i1")
            self.assertEqual(gcompact.compact(array, "> -7").dtype.metadata, metadata)
        first, second = (np.ones(3, [("u", "i4")]) for _ in range(2))
        gcompact.compact(first, "u > 0")
        gcompact.compact(second, "u > 0").dtype.names = ("v",)
        self.assertEqual(first.dtype.names, ("u",))

    def test_a_slip_leaves_no_trace(self):
        array, invert = np.arange(-2, 3), np.array(False)
        self.assertRaisesRegex(TypeError, "threads", gcompact.compact, array, "> -1", threads=2.0)
        self.same(gcompact.compact(array, "> -1", threads=2, invert=invert), array[2:])
        invert[()] = True
        self.same(gcompact.compact(array, "> -1", threads=2, invert=invert), array[:2])


class TorchRepeats:
    def warm(self):
        tensor = self.put(np.arange(-50_000, 50_000, dtype="f4"))
        for _ in range(4):
            gcompact.compact(tensor, "> 0")
        return tensor

    def test_a_short_result_holds_little_memory(self):
        result = gcompact.compact(self.warm() - 49_990, "> 0")
        self.assertEqual(len(result), 9)
        self.assertLess(result.untyped_storage().nbytes(), 20_000)

    def test_gradients_flow(self):
        tensor = self.warm().requires_grad_()
        gcompact.compact(tensor, "> 0").sum().backward()
        self.assertTrue(tensor.grad.equal((tensor > 0).float()))

    def test_values_that_are_not_in_memory(self):
        tensor = self.warm()
        self.assertTrue(gcompact.compact(tensor._neg_view(), "> 0").equal(-tensor[tensor < 0]))
        self.assertRaisesRegex(TypeError, "sparse", gcompact.compact, tensor.to_sparse(), "> 0")
        shrunk = tensor.clone()
        shrunk.untyped_storage().resize_(64)
        self.assertRaisesRegex(TypeError, "freed", gcompact.compact, shrunk, "> 0")


globals().update(in_homes(Repeats, [name for name in HOMES if "jax" not in name]))
globals().update(in_homes(TorchRepeats, ["torch", "torch-gpu"]))
globals().update(in_homes(NumPyRepeats, ["numpy"]))
