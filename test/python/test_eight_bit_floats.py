"""The 8-bit floats in each library, against ml_dtypes."""

import numpy as np
from homes import gcompact, in_homes, installed

NAMES = ["float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz", "float8_e8m0fnu"]
BYTES = np.arange(256, dtype="u1")


class ByteFloats:
    def arrays(self):
        """For each type that this version of the library has: every pattern, and its values as f32."""
        ml_dtypes = installed("ml_dtypes")
        owner = self.home.module if self.home.name == "torch" else ml_dtypes
        for name in filter(lambda name: hasattr(owner, name), NAMES):
            with np.errstate(invalid="ignore"):
                values = BYTES.view(getattr(ml_dtypes, name)).astype("f4")
            yield self.put(BYTES).view(getattr(owner, name)), values

    def bytes_of(self, array):
        return array.view(self.put(BYTES).dtype)

    def test_every_value(self):
        for array, x in self.arrays():
            masks = {"> t": x > np.float32(0.3), "< 1": x < 1, "isnan": np.isnan(x), "x + x > x": x.astype("f8") > 0}
            masks["x + x > x"] &= np.isfinite(x)
            for predicate, mask in masks.items():
                kept = gcompact.compact(array, predicate, params={"t": 0.3})
                self.assertEqual(kept.dtype, array.dtype)
                self.same(self.bytes_of(kept), BYTES[mask], (array.dtype, predicate))

    def test_a_fill_must_fit(self):
        for array, x in self.arrays():
            kept, _ = gcompact.compact(array, "== 1", size=2, fill=4)
            self.assertEqual(x[self.home.get(self.bytes_of(kept))].tolist(), [1, 4])
            for fill in [1e39] + [np.inf] * (np.inf not in x) + [-1] * (-1 not in x):
                self.assertRaisesRegex(ValueError, "can't hold", gcompact.compact, array, "== 1", size=2, fill=fill)


globals().update(in_homes(ByteFloats, ["numpy", "torch", "torch-gpu", "jax", "jax-gpu"]))
