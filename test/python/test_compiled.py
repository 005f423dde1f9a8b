"""Calls inside torch.compile and torch.export give what they give outside."""

import io
import os
import subprocess
import sys
import unittest
import warnings

import numpy as np
from homes import gcompact, in_homes


def every_function(x, t, alive, starts):
    keys = (x[:, 0].abs() * 3).long()
    hit = gcompact.select(x * 2, "> t", params={"t": t}, index=True, coords=True, offsets=True)
    ragged = gcompact.select(
        {"k": keys, "x": x},
        "alive[k] and k in few",
        params={"alive": alive, "few": [0, 1, 4]},
        values=["x"],
        offsets=starts,
        size=6,
        fill=2,
    )
    kept, rest = gcompact.partition((x, keys), "norm > t + n", params={"t": 0.5, "n": 1})
    return (
        hit.values,
        hit.index,
        hit.coords,
        hit.offsets,
        hit.values.new_full((), hit.count),
        ragged.values["x"],
        ragged.offsets,
        ragged.count,
        *kept,
        *rest,
        gcompact.compact(x.T, "$1 > $2", axis=1),
        *gcompact.compact(x, mask=keys, size=4, fill=t),
        *gcompact.index(x, "a < b", names="a,b,c", invert=True, size=9, fill=-7),
        gcompact.mask(x, "any(> 1)"),
    )


class Compiled:
    def setUp(self):
        super().setUp()
        self.torch = self.home.module
        if self.torch.__version__ < "2.8":
            raise unittest.SkipTest("this PyTorch is too old for operators")
        self.enterContext(warnings.catch_warnings(action="ignore"))
        self.torch.compiler.reset()
        if self.torch.__version__ < "2.10":
            self.enterContext(self.torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True))
        # On the CPU, the default would spend its time in the C++ compiler.
        self.backend = os.environ.get("TEST_BACKEND", "inductor" if self.home.on_gpu else "aot_eager")

    def arguments(self, rows, needs_gradient=False):
        x = self.put(self.random.standard_normal((rows, 3), "f4")).requires_grad_(needs_gradient)
        return (
            x,
            self.put(np.array(rows / 50, "f4")),
            self.put(self.random.random(40) < 0.7),
            self.put(np.int32([0, 2, 4, rows])),
        )

    def assert_all_equal(self, got, expected):
        for number, (one, other) in enumerate(zip(got, expected, strict=True)):
            self.same(one, self.home.get(other), number)

    def test_one_graph_serves_all_lengths(self):
        for needs_gradient in False, True:
            self.torch.compiler.reset()
            compiled = self.torch.compile(every_function, fullgraph=True, dynamic=True, backend=self.backend)
            for rows in 50, 33, 7:
                arguments = self.arguments(rows, needs_gradient)
                with self.torch._dynamo.config.patch(error_on_recompile=True):
                    both = compiled(*arguments), every_function(*arguments)
                self.assert_all_equal(*both)
                if needs_gradient:
                    totals = [sum((k + 1) * one.sum() for k, one in enumerate(results)) for results in both]
                    self.assert_all_equal(*(self.torch.autograd.grad(total, arguments[0]) for total in totals))

    def test_calls_follow_each_other(self):
        def step(x, t, fill):
            kept = gcompact.compact(x, "$1 > t", params={"t": t})
            others = gcompact.select({"x": x, "y": x.detach()}, "x[0] > 0", values="y").values["y"]
            padded = gcompact.compact(kept, "$2 > 0", size=30, fill=fill)
            return *padded, others, gcompact.compact(others, "> 1", size=30, fill=np.float32(2))[0]

        compiled = self.torch.compile(step, fullgraph=True, backend=self.backend)
        x, t, _, _ = self.arguments(20, needs_gradient=True)
        for bound, fill in (t, 1), (t + 99, 1), (t, 2):
            both = compiled(x, bound, fill), step(x, bound, fill)
            self.assert_all_equal(*both)
            self.assert_all_equal(*(self.torch.autograd.grad(results[0].square().sum(), x) for results in both))

    def test_numbers_may_change(self):
        def step(x, t, n, size):
            return gcompact.compact(x, "x > t and i > n", params={"t": t, "n": n}, size=size)

        compiled, x = self.torch.compile(step, fullgraph=True, backend=self.backend), self.arguments(20)[0]
        for k in range(12):
            self.assert_all_equal(compiled(x, k / 7, k, k + 2), step(x, k / 7, k, k + 2))

    def test_calls_that_end_a_graph_are_not_compiled(self):
        def totals(x):
            return (
                gcompact.compact(x + 1, "> 1").sum(),
                gcompact.index(x, "< 0").sum(),
                gcompact.compact(x, "> 1").sum(),
            )

        x = self.arguments(20)[0]
        with self.torch._dynamo.config.patch(error_on_recompile=True, capture_dynamic_output_shape_ops=False):
            self.assert_all_equal(self.torch.compile(totals, backend="aot_eager")(x), totals(x))
        self.test_numbers_may_change()

    def test_the_callers_globals_are_left_alone(self):
        own = {"gcompact": gcompact, "count_axes": 1, "_encode": 2, "_is_imported": 3, "can_have_operators": 4}
        scope = dict(own)
        step = eval("lambda x: gcompact.compact(x, '> 0', size=3)", scope)
        self.torch.compile(step, fullgraph=True, backend="eager")(self.arguments(5, True)[0])
        self.assertEqual({name: scope[name] for name in own}, own)

    def test_a_program_is_exported_and_loaded(self):
        torch, arguments = self.torch, self.arguments(30)
        module = type("Module", (torch.nn.Module,), {"forward": lambda _, *given: every_function(*given)})()
        for strict in False, True:
            shapes = (({0: torch.export.Dim("rows", min=5)}, None, None, None),)
            program, saved = torch.export.export(module, arguments, dynamic_shapes=shapes, strict=strict), io.BytesIO()
            torch.export.save(program, saved)
            others = self.arguments(41)
            self.assert_all_equal(
                torch.export.load(io.BytesIO(saved.getvalue())).module()(*others), every_function(*others)
            )

    def test_the_operators_pass_pytorchs_checks(self):
        torch, calls = self.torch, []

        class Recorder(torch.utils._python_dispatch.TorchDispatchMode):
            def __torch_dispatch__(self, operator, types, arguments=(), options=None):
                if operator.namespace == "gcompact":
                    calls.append((operator, arguments))
                return operator(*arguments, **options or {})

        module = type("Module", (torch.nn.Module,), {"forward": lambda _, *given: every_function(*given)})()
        exported = torch.export.export(module, self.arguments(9)).module()
        with Recorder():
            exported(*self.arguments(9))
        self.assertEqual(len({operator for operator, _ in calls}), 3)
        for operator, arguments in calls[:3]:
            torch.library.opcheck(operator, arguments)
        x, positions = self.arguments(9, True)[0], self.put(np.array([0, 2, -1]))
        torch.library.opcheck(torch.ops.gcompact.gather.default, (x, 0, positions, True))
        torch.library.opcheck(torch.ops.gcompact.scatter.default, (x, 1, positions, True, 5))

    def test_a_gradient_is_never_lost(self):
        module = type("Module", (self.torch.nn.Module,), {"forward": lambda _, x: gcompact.compact(x, "> 0")})()
        exported = self.torch.export.export(module, self.arguments(9)[:1]).module()
        self.assertRaisesRegex(
            RuntimeError, "traced without gradients", exported(self.arguments(9, True)[0]).sum().backward
        )

    def test_graphs_replay(self):
        if not self.home.on_gpu:
            raise unittest.SkipTest("graphs need a GPU")

        def step(x, t):
            hit = gcompact.select(x + 1, "> t", params={"t": t}, coords=True, size=50)
            return hit.values * 2, hit.coords, hit.count

        compiled = self.torch.compile(step, fullgraph=True, mode="reduce-overhead")
        for k in range(5):
            x, t, _, _ = self.arguments(100_000)
            self.assert_all_equal(compiled(x, t * 0 + k), step(x, t * 0 + k))
        self.assertEqual(self.torch._dynamo.utils.counters["inductor"]["cudagraph_skips"], 0)

    def test_pytorch_may_be_imported_last(self):
        code = """
import sys, gcompact
assert not {"torch", "numpy"} & set(sys.modules)
import torch
torch._dynamo.config.capture_dynamic_output_shape_ops = True
print(torch.compile(lambda x: gcompact.compact(x, "> 1"), fullgraph=True, backend="eager")(torch.arange(4)).tolist())
"""
        self.assertEqual(subprocess.check_output([sys.executable, "-c", code], text=True), "[2, 3]\n")


globals().update(in_homes(Compiled, ["torch", "torch-gpu"]))
