"""portable() and digest(), with what ordinary training code does."""

import contextlib
import hashlib
import io
import math
import os
import random
import unittest
from unittest import mock

import numpy
import safetensors.torch
import torch
import transformers
from torch import nn
from torch.optim import lr_scheduler
from torch.utils.checkpoint import checkpoint
from torchvision.transforms import v2
from verbatim_torch import _library, digest, portable


def network():
    return nn.Sequential(nn.Linear(200, 300), nn.Dropout(0.3), nn.Tanh(), nn.Linear(300, 1))


def train(model, optimizer, steps, schedule=None):
    def loss():
        optimizer.zero_grad()
        value = model(inputs).square().mean()
        value.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 0.5)
        return value

    for _ in range(steps):
        inputs = torch.randn(256, 200)
        optimizer.step(loss)
        if schedule:
            schedule.step()


class DigestTest(unittest.TestCase):
    def test_it_is_the_sha256_of_a_safetensors_file(self):
        state = nn.Sequential(nn.Conv2d(2, 3, 1), nn.BatchNorm2d(3)).state_dict()
        self.assertEqual(digest(state), hashlib.sha256(safetensors.torch.save(state)).hexdigest())

    def test_layout_and_the_kind_of_nan_do_not_count(self):
        x = torch.arange(6.0).view(2, 3)
        self.assertEqual(digest(x), digest(x.t().contiguous().t()))
        self.assertEqual(digest({"a": x, "b": 1}), digest({"b": 1, "a": x}))
        self.assertEqual(digest(torch.tensor(math.nan)), digest(-torch.tensor(math.nan)))
        model = network()
        self.assertEqual(digest(model), digest(model.state_dict()))

    def test_all_else_counts(self):
        x = torch.zeros(2, 3)
        kinds = [
            x,
            -x,
            x.view(3, 2),
            x.int(),
            {"a": x},
            {"b": x},
            [x, 1],
            [x, 1.0],
            [x, "1"],
            [x, []],
        ]
        self.assertEqual(len(set(map(digest, kinds))), len(kinds))

    def test_what_has_no_values_is_refused(self):
        self.assertRaisesRegex(TypeError, "cannot digest a,", digest, {"a": object()})
        self.assertRaisesRegex(ValueError, "meta", digest, torch.ones(1, device="meta"))


class ScopeTest(unittest.TestCase):
    def test_it_nests_and_leaves_no_trace(self):
        def sample():
            torch.manual_seed(0)
            return digest([torch.randn(99).exp(), [math.tan(i) for i in range(999)]]), torch.compile

        before = sample()
        with portable():
            inside = sample()
            with portable():
                self.assertEqual(sample(), inside)
            self.assertEqual(sample(), inside)
        self.assertNotEqual(inside[0], before[0])
        self.assertEqual(sample(), before)

    @portable()
    def test_each_optimiser_gives_one_result_at_any_number_of_threads(self):
        names = ["Adadelta", "Adafactor", "Adagrad", "Adam", "AdamW", "Adamax", "ASGD", "LBFGS"]
        self.addCleanup(torch.set_num_threads, torch.get_num_threads())
        for name in [*names, "NAdam", "RAdam", "RMSprop", "Rprop", "SGD"]:
            results = set()
            for threads in (1, 3):
                torch.set_num_threads(threads)
                self.assertEqual(_library.native().threads(), threads)
                torch.manual_seed(0)
                model = network()
                untrained = digest(model)
                optimizer = getattr(torch.optim, name)(model.parameters(), lr=0.01)
                train(model, optimizer, 2, lr_scheduler.CosineAnnealingLR(optimizer, 5))
                results.add(digest(model))
            self.assertEqual(len(results - {untrained}), 1, name)

    @portable()
    def test_the_kernels_start_the_threads_that_are_asked_for(self):
        self.addCleanup(torch.set_num_threads, torch.get_num_threads())
        counts = []
        for threads in (2, 7):
            torch.set_num_threads(threads)
            torch.ones(600, 600) @ torch.ones(600, 600)
            counts.append(len(os.listdir("/proc/self/task")))
        self.assertGreaterEqual(counts[1] - counts[0], 5)

    @portable()
    def test_a_resumed_run_equals_a_whole_one(self):
        def start():
            model = network()
            optimizer = torch.optim.AdamW(model.parameters())
            return model, optimizer, lr_scheduler.OneCycleLR(optimizer, 0.1, 9)

        whole = start()
        train(*whole[:2], 3, whole[2])
        saved = io.BytesIO()
        torch.save([torch.get_rng_state(), *(part.state_dict() for part in whole)], saved)
        train(*whole[:2], 3, whole[2])

        resumed = start()
        generator, *states = torch.load(io.BytesIO(saved.getvalue()))
        for part, state in zip(resumed, states, strict=True):
            part.load_state_dict(state)
        torch.set_rng_state(generator)
        train(*resumed[:2], 3, resumed[2])
        self.assertEqual(digest(resumed[0]), digest(whole[0]))

    @portable()
    def test_checkpointing_own_functions_and_hooks_change_no_gradient(self):
        class Tanh(torch.autograd.Function):
            @staticmethod
            def forward(context, x):
                context.save_for_backward(y := x.tanh())
                return y

            @staticmethod
            def backward(context, gradient):
                return torch.ops.aten.tanh_backward(gradient, *context.saved_tensors)

        def gradient(forward):
            torch.manual_seed(0)
            x = torch.randn(8, 200, requires_grad=True)
            x.register_hook(seen.append)
            forward(x).sum().backward()

        model, seen = network(), []
        gradient(model)
        gradient(lambda x: checkpoint(model, x, use_reentrant=False))
        gradient(lambda x: checkpoint(model, x, use_reentrant=True))
        gradient(lambda x: model[3](Tanh.apply(model[:2](x))))
        self.assertEqual([digest(x) for x in seen], [digest(seen[0])] * 4)

    @portable()
    def test_generate_follows_the_seed(self):
        config = transformers.GPT2Config(vocab_size=99, n_embd=32, n_layer=2, n_head=2)
        model = transformers.GPT2LMHeadModel(config).eval()

        def generated(seed, **options):
            torch.manual_seed(seed)
            prompt = torch.tensor([[1, 2]])
            return digest(model.generate(prompt, max_new_tokens=12, do_sample=True, **options))

        for options in ({"top_p": 0.9}, {"num_beams": 3, "repetition_penalty": 1.2}):
            self.assertEqual(generated(0, **options), generated(0, **options))
            self.assertNotEqual(generated(0, **options), generated(1, **options))

    @portable()
    def test_transforms_run_on_tensors(self):
        transform = v2.Compose(
            [
                v2.RandomResizedCrop(24),
                v2.RandAugment(num_ops=8),
                v2.ToDtype(torch.float32, scale=True),
                v2.ColorJitter(0.4, 0.4, 0.4, 0.1),
                v2.GaussianBlur(3),
                v2.RandomPerspective(p=1),
                v2.RandomErasing(p=1),
            ]
        )

        def transformed(seed):
            torch.manual_seed(seed)
            return digest(transform(torch.randint(256, (3, 40, 40), dtype=torch.uint8)))

        self.assertEqual(len({transformed(seed % 8) for seed in range(16)}), 8)

    @portable()
    def test_compile_leaves_the_model_and_says_so_once(self):
        model = network()
        with contextlib.redirect_stderr(io.StringIO()) as said:
            self.assertIs(torch.compile(model), model)
            self.assertIs(torch.compile(mode="max-autotune")(model), model)
            model.compile()
            model(torch.ones(200))
        self.assertEqual(said.getvalue().count("leaves the model as it is"), 1)

    @portable()
    def test_autocast_and_foreign_ops_are_refused(self):
        with torch.autocast("cpu"), self.assertRaisesRegex(RuntimeError, "turn autocast off"):
            network()(torch.ones(200))
        with self.assertRaisesRegex(RuntimeError, "mkldnn::_linear_pointwise has no portable"):
            torch.ops.mkldnn._linear_pointwise(
                torch.ones(1, 4), torch.ones(2, 4), None, "none", [], ""
            )

    @portable()
    def test_empty_tensors_are_zeros(self):
        torch.ones(100_000)
        self.assertFalse(torch.empty(100_000).any())

    def test_the_hosts_functions_are_accurate_and_keep_their_errors(self):
        uniform = random.Random(0).uniform
        xs = [uniform(0.01, 0.99) for _ in range(500)]
        names = [
            "exp",
            "expm1",
            "log",
            "log2",
            "log10",
            "log1p",
            "sin",
            "cos",
            "tan",
            "asin",
            "acos",
        ]
        for name in [*names, "atan", "sinh", "cosh", "tanh", "asinh", "atanh", "erf", "erfc"]:
            with portable():
                ours = [getattr(math, name)(x) for x in xs]
            numpy.testing.assert_array_max_ulp(ours, [getattr(math, name)(x) for x in xs], 8)
        with portable():
            ten, two = float("10"), float("2")
            exact = [
                ten**22,
                two**-1074,
                math.log10(1000),
                math.log2(2**29),
                (-two) ** 3,
                49 ** (1 / two),
            ]
            self.assertEqual(exact, [1e22, 5e-324, 3, 29, -8, 7])
            self.assertRaises(OverflowError, math.exp, 1000)
            self.assertRaises(OverflowError, pow, ten, 400)
            self.assertRaises(ValueError, math.acos, 2)

    def test_another_pytorch_is_told_how_to_rebuild(self):
        with mock.patch.object(torch, "__version__", "2.3.0+cpu"):
            self.assertRaisesRegex(ImportError, "2.3.0.*pip install", _library.native.__wrapped__)


unittest.main()
