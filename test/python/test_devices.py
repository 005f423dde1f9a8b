"""What is particular to PyTorch, CuPy and JAX: their types, gradients, streams and graphs."""

import numpy as np
from homes import gcompact, in_homes


class Torch:
    def test_gradients_flow(self):
        array = self.random.standard_normal((50, 2))
        for size in None, 10, 200:
            tensor = self.put(array).requires_grad_()
            kept = gcompact.compact(tensor, "$1 > 0", size=size)
            (kept if size is None else kept[0]).square().sum().backward()
            expected = np.zeros_like(array)
            rows = np.flatnonzero(array[:, 0] > 0)[:size]
            expected[rows] = 2 * array[rows]
            self.same(tensor.grad + 0.0, expected, size)

    def test_bfloat16_and_lazy_negation(self):
        tensor = self.put(self.random.standard_normal(999)).bfloat16()
        self.assertTrue(gcompact.compact(tensor, "abs > 1").equal(tensor[tensor.abs() > 1]))
        negated = self.put(np.array([1 + 2j, 3 - 4j])).conj().imag
        self.same(gcompact.compact(negated, "> 0"), [4.0])


class Jax:
    def test_the_default_integer_and_bfloat16(self):
        jax = self.home.module
        array = self.put(np.arange(-3, 3, dtype="f4"))
        with jax.enable_x64(False):
            self.same(gcompact.index(array, "> 0"), np.array([4, 5], "i4"))
        self.assertEqual(gcompact.compact(array.astype("bfloat16"), "> 0").tolist(), [1, 2])
        self.assertRaisesRegex(TypeError, "outside jit", jax.jit(lambda x: gcompact.count(x, "> 0")), array)


class Streams:
    def test_work_follows_the_current_stream(self):
        cuda, array = self.home.module.cuda, self.random.integers(-500, 0, 20_000_000, "i4")
        at_home, stream = (
            self.put(array),
            cuda.Stream() if self.home.name == "torch" else cuda.Stream(non_blocking=True),
        )
        gcompact.compact(at_home, "> 0", size=1)
        cuda.synchronize() if self.home.name == "torch" else cuda.Device().synchronize()
        with cuda.stream(stream) if self.home.name == "torch" else stream:
            for _ in range(300):
                at_home += 1
            kept, count = gcompact.compact(at_home, "> 0", size=1000)
        stream.synchronize()
        self.same(kept, array[array > -300][:1000] + 300)
        self.same(count, (array > -300).sum())

    def capture(self, call):
        """The call's results, and a function that replays it."""
        cuda = self.home.module.cuda
        call()
        if self.home.name == "torch":
            with cuda.graph(graph := cuda.CUDAGraph()):
                return call(), graph.replay
        with cuda.Stream(non_blocking=True) as stream:
            stream.begin_capture()
            return call(), stream.end_capture().launch

    def test_a_graph_replays_on_changed_data(self):
        at_home = self.put(np.zeros(3_000_000, "i4"))
        options = {"params": {"wanted": list(range(0, 3000, 7))}, "size": 5000, "fill": -1}
        (positions, count), replay = self.capture(lambda: gcompact.index(at_home, "x in wanted", **options))
        for bound in 10, 10**6, 10**4:
            array = self.random.integers(0, bound, len(at_home), "i4")
            at_home[:] = self.put(array)
            replay()
            expected = np.flatnonzero((array % 7 == 0) & (array < 3000))
            self.same(positions, np.concatenate([expected, np.full(5000, -1)])[:5000])
            self.same(count, len(expected))

    def test_devices_that_differ_are_refused(self):
        self.assertRaisesRegex(ValueError, "move them", gcompact.compact, self.put(np.ones(2)), mask=np.ones(2, bool))


globals().update(in_homes(Torch, ["torch", "torch-gpu"]))
globals().update(in_homes(Jax, ["jax", "jax-gpu"]))
globals().update(in_homes(Streams, ["torch-gpu", "cupy-gpu"]))
