"""The package under test, and the libraries and devices that an array can live in."""

import importlib.util
import os
import unittest
from functools import cache

import numpy as np

if os.environ.get("NO_PACKAGE"):
    raise unittest.SkipTest(f"the Python package {os.environ['NO_PACKAGE']}")

import gcompact

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("JAX_NUM_CPU_DEVICES", "2")
HOMES = ["numpy", "torch", "torch-gpu", "cupy-gpu", "jax", "jax-gpu"]


def installed(name):
    if not importlib.util.find_spec(name):
        raise unittest.SkipTest(f"{name} is not installed")
    return importlib.import_module(name)


@cache
def has_gpu():
    try:
        gcompact._native.Memory(1, 0)
    except RuntimeError as error:
        if "no usable GPU" not in str(error):
            raise
        return False
    return True


class Home:
    def __init__(self, name):
        self.name, self.on_gpu = name.removesuffix("-gpu"), name.endswith("-gpu")
        if self.on_gpu and not has_gpu():
            raise unittest.SkipTest("there is no usable GPU")
        self.module = installed(self.name)
        if self.name == "jax":
            self.module.config.update("jax_enable_x64", True)

    def put(self, array):
        if self.name == "torch":
            return self.module.from_numpy(array.copy()).to("cuda" if self.on_gpu else "cpu")
        if self.name == "jax":
            return self.module.device_put(array, self.module.devices("cuda" if self.on_gpu else "cpu")[0])
        return self.module.array(array)

    def get(self, array):
        """Fails unless the array is at home."""
        native = self.put(np.zeros(1))
        found, wanted = ((type(own), getattr(own, "device", None)) for own in (array, native))
        assert found == wanted, found
        if self.name == "torch":
            return array.detach().cpu().numpy()
        return array.get() if self.name == "cupy" else np.asarray(array)


class InHome(unittest.TestCase):
    home_name = "numpy"

    def setUp(self):
        self.home = Home(self.home_name)
        self.put, self.random = self.home.put, np.random.default_rng(int(os.environ.get("TEST_SEED", "1")))

    def same(self, got, expected, what=""):
        """Bit for bit, so that NaNs and the sign of zero count."""
        got, expected = self.home.get(got), np.asarray(expected)
        self.assertEqual((got.dtype, got.shape), (expected.dtype, expected.shape), what)
        self.assertTrue(got.tobytes() == expected.tobytes(), f"{what}: {got} for {expected}")


def in_homes(tests, names=HOMES):
    """A test case for each home, by name, from a class that holds the tests."""
    titles = {name: f"{tests.__name__}_{name.replace('-', '_')}" for name in names}
    return {
        title: type(title, (tests, InHome), {"home_name": name, "__module__": tests.__module__})
        for name, title in titles.items()
    }
