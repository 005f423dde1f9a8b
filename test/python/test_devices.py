"""What is particular to PyTorch, CuPy and JAX: their types, gradients, streams and graphs."""

import warnings
from unittest import mock

import numpy as np
from homes import gcompact, in_homes, installed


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

    def test_forward_gradients_flow(self):
        torch = self.home.module
        forward = torch.autograd.forward_ad
        with warnings.catch_warnings(action="ignore"), forward.dual_level(), torch.no_grad():
            dual = forward.make_dual(self.put(np.array([1.0, -2, 3])), self.put(np.array([10.0, 20, 30])))
            for result, expected in [
                (gcompact.compact(dual, "> 0"), [10.0, 30]),
                (gcompact.partition(dual, "> 0")[1], [20.0]),
                (gcompact.compact(dual, "> 0", size=3, fill=5)[0], [10.0, 30, 0]),
                (gcompact.compact({"a": self.put(np.arange(3)), "b": dual}, "a > 0")["b"], [20.0, 30]),
            ]:
                self.same(forward.unpack_dual(result).tangent, expected)

    def test_a_gradient_flows_to_the_fill(self):
        fill = self.put(np.array(7.0)).requires_grad_()
        gcompact.compact(self.put(np.array([1.0, -2])), "> 0", size=4, fill=fill)[0].sum().backward()
        self.same(fill.grad, 3.0)

    def refused_anywhere(self, tensor, words):
        plain = self.put(np.ones(len(tensor), "u1"))
        for data, mask in (tensor, None), ((plain, tensor), None), ({"x": plain, "y": tensor}, None), (plain, tensor):
            for function in gcompact.compact, gcompact.count:
                self.assertRaisesRegex(TypeError, words, function, data, "x > 0", mask=mask)

    def test_views_of_memory_that_is_gone_are_refused(self):
        for left in 0, 500:
            whole = self.put(np.ones(1000, "u1")).clone()
            views = whole, whole[400:], whole[::3], whole.view(10, 100).T
            whole.untyped_storage().resize_(left)
            for view in views:
                self.refused_anywhere(view, "freed")
        self.refused_anywhere(self.home.module._efficientzerotensor(100, device=whole.device)[8:], "never allocated")

    def test_subclasses_whose_values_lie_elsewhere_are_refused(self):
        torch, plain = self.home.module, self.put(np.arange(-50.0, 50))
        fake = installed("torch._subclasses.fake_tensor").FakeTensorMode().from_tensor(plain)
        self.refused_anywhere(fake[8:], "FakeTensor")
        pending = installed("torch.distributed._functional_collectives").AsyncCollectiveTensor(plain)
        self.refused_anywhere(pending, r"wait\(\)")
        for own in torch.nn.Parameter(plain, False), plain.as_subclass(type("Image", (torch.Tensor,), {})):
            self.same(gcompact.compact(own, "> 47"), [48.0, 49])

    def test_tracing_is_refused(self):
        torch, tensor = self.home.module, self.put(np.array([1.0, -2, 3]))
        make_fx = installed("torch.fx.experimental.proxy_tensor").make_fx
        for call in [
            lambda x: gcompact.compact(x, "> 0").sum(),
            lambda x: gcompact.mask(x, "> 0").sum(),
            lambda x: gcompact.compact(x, "> 0", size=2)[0].sum(),
        ]:
            for traced in [
                make_fx(call),
                make_fx(call, pre_dispatch=True),
                lambda x, call=call: torch.jit.trace(call, x),
                torch.func.grad(call),
                torch.func.vmap(call),
                torch.func.functionalize(call),
            ]:
                with warnings.catch_warnings(action="ignore"):
                    self.assertRaisesRegex(TypeError, "can't be traced", traced, tensor)
        with installed("torch._subclasses.fake_tensor").FakeTensorMode(allow_non_fake_inputs=True):
            self.assertRaisesRegex(TypeError, "can't be traced", gcompact.compact, tensor, "> 0")

    def test_a_compiled_function_may_call(self):
        def totals(x):
            padded, count = gcompact.compact(x * 2, "> 3", size=3)
            results = gcompact.compact(x, "> 1"), gcompact.partition(x, "> 1")[1], gcompact.index(x, "> 1"), padded
            return [result.sum() for result in results] + [count, gcompact.count(x), gcompact.mask(x, "> 1").sum()]

        with warnings.catch_warnings(action="ignore"):
            compiled = self.home.module.compile(totals, backend="aot_eager")
            for array in np.arange(5.0), np.zeros(5), np.arange(9.0), np.arange(3.0):
                tensor = self.put(array)
                self.assertEqual(list(map(int, compiled(tensor))), list(map(int, totals(tensor))))

    def test_a_mode_that_only_watches_is_no_obstacle(self):
        tensor = self.put(np.array([1.0, -2, 3]))
        with installed("torch.utils.flop_counter").FlopCounterMode(display=False):
            kept = gcompact.compact(tensor, "> 0")
        self.same(kept, [1.0, 3])


class Versions:
    def test_an_old_library_is_named(self):
        array, library_of = self.put(np.ones(3)), gcompact._libraries.library_of
        library_of.cache_clear()
        with mock.patch.object(self.home.module, "__version__", "0.7.12+cpu"):
            self.assertRaisesRegex(RuntimeError, r"0\.7\.12.* too old.* or later", gcompact.count, array)


class CuPy:
    def test_a_subclass_is_refused(self):
        scaled = self.put(np.ones(3)).view(type=type("Scaled", (self.home.module.ndarray,), {}))
        self.assertRaisesRegex(TypeError, "Scaled", gcompact.compact, scaled, "> 0")


class JaxOnTheCpu:
    def test_results_stay_on_their_device(self):
        jax = self.home.module
        second = jax.devices("cpu")[1]
        for length in 0, 10, 100_000:
            array = np.arange(length)
            at_home, mask = jax.device_put(array, second), self.put(array < 3)
            for is_x64 in True, False:
                with jax.enable_x64(is_x64):
                    results = [
                        gcompact.compact(at_home, "< 3"),
                        gcompact.compact({"a": at_home}, mask=mask)["a"],
                        gcompact.index(at_home, "< 3"),
                        gcompact.mask(at_home, "< 3"),
                        *gcompact.partition(at_home, "< 3"),
                        *gcompact.compact(at_home, "< 3", size=5),
                        *gcompact.partition(jax.device_put(array[None], second), "< 99", axis=1),
                        *gcompact.compact(jax.device_put(array[None], second), "< 3", axis=1, size=5),
                        *gcompact.select(at_home, "< 0", coords=True, offsets=True)[2:4],
                    ]
                self.assertEqual({result.device for result in results}, {second})
                self.assertEqual([result.tolist() for result in results[:3]], [array[:3].tolist()] * 3)
        self.assertRaisesRegex(ValueError, "move them", gcompact.compact, (at_home, mask), "> 0")


class Jax:
    def test_64_bits_are_kept_once_they_are_off(self):
        for dtype in "i8", "u8", "f8", "c16":
            for length in 3, 100_000:
                array = (2**40 + np.arange(length)).astype(dtype)
                at_home = self.put(array)
                with self.home.module.enable_x64(False):
                    few, none = gcompact.compact(at_home, "i < 2"), gcompact.compact(at_home, "false")
                    rest = gcompact.partition({"a": at_home}, "i < 2")[1]["a"]
                    padded, count = gcompact.compact(at_home, "i < 1", size=2, fill=2**41)
                self.same(few, array[:2])
                self.same(none, array[:0])
                self.same(rest, array[2:])
                self.same(padded, np.array([2**40, 2**41], dtype))
                self.same(count, np.int32(1))

    def test_a_jitted_function_may_filter_a_constant(self):
        table = self.put(np.arange(50_000.0))

        def total(x):
            return x + gcompact.compact(table, "< 3").sum() + gcompact.compact(table, "< 2", size=3, fill=10)[0].sum()

        self.assertEqual(self.home.module.jit(total)(100), 114)

    def test_types_of_less_than_a_byte_are_refused(self):
        for dtype in "int4", "float4_e2m1fn":
            self.assertRaisesRegex(TypeError, "whole bytes", gcompact.count, self.put(np.ones(4)).astype(dtype))

    def test_the_default_integer_and_bfloat16(self):
        jax = self.home.module
        array = self.put(np.arange(-3, 3, dtype="f4"))
        with jax.enable_x64(False):
            self.same(gcompact.index(array, "> 0"), np.array([4, 5], "i4"))
            self.assertRaisesRegex(ValueError, "can't hold", gcompact.index, array, "> 0", size=9, fill=2**40)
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
globals().update(in_homes(JaxOnTheCpu, ["jax"]))
globals().update(in_homes(Versions, ["torch", "jax"]))
globals().update(in_homes(CuPy, ["cupy-gpu"]))
