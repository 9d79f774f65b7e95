"""What the scope promises beyond single ops: its reach, its random numbers and its refusals."""

import contextlib
import copy
import functools
import itertools
import math
import threading
import unittest

import torch
from portable import configure, digest, is_refusal, portable
from torch import distributions, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.checkpoint import checkpoint

attend = nn.functional.scaled_dot_product_attention


def refusal(call):
    """The message with which the call is refused, or None if it runs."""
    try:
        call()
    except RuntimeError as error:
        if not is_refusal(error):
            raise
        return str(error)
    return None


def on_another_thread(call):
    results = []
    thread = threading.Thread(target=lambda: results.append(call()))
    thread.start()
    thread.join()
    return results[0]


def airy():
    return torch.special.airy_ai(torch.ones(2))


class ReachTest(unittest.TestCase):
    def test_scopes_nest(self):
        with portable():
            with portable():
                self.assertIn("aten::special_airy_ai", refusal(airy))
            self.assertIsNotNone(refusal(airy))
        self.assertIsNone(refusal(airy))

    def test_other_threads_are_covered(self):
        x = torch.rand(300, 700)
        with portable():
            self.assertIsNotNone(on_another_thread(lambda: refusal(airy)))
            self.assertTrue(on_another_thread(lambda: x @ x.T).equal(x @ x.T))
            self.assertIsNotNone(refusal(lambda: torch.jit.wait(torch.jit.fork(airy))))

    def test_the_process_is_left_as_it_was(self):
        def state():
            torch.manual_seed(1)
            layer = nn.LSTM(8, 8)
            return (
                torch.get_num_threads(),
                torch.backends.mkldnn.enabled,
                torch._C._get_nnpack_enabled(),
                torch.autograd.is_multithreading_enabled(),
                digest([layer(torch.randn(40, 3, 8))[0], torch.tensor(1e-39) * 2]),
            )

        configure(3)
        torch.set_flush_denormal(True)
        self.addCleanup(torch.set_flush_denormal, False)
        tiny = torch.tensor([1], dtype=torch.int32).view(torch.float32)
        before = state()
        with portable():
            self.assertEqual((tiny * 2).view(torch.int32).item(), 2)
            self.assertEqual(torch.get_num_threads(), 3)
        self.assertEqual(state(), before)

    def test_writes_to_one_place_keep_their_order(self):
        configure(3)
        with portable():
            out = torch.zeros(2)
            out[torch.zeros(10**6, dtype=torch.long)] = torch.arange(10.0**6)
        self.assertEqual(out[0], 10**6 - 1)

    def test_an_op_that_is_defined_later_is_refused(self):
        with portable():
            library = torch.library.Library("elsewhere", "DEF")
            library.define("twice(Tensor x) -> Tensor")
            library.impl("twice", lambda x: torch.from_numpy(x.numpy() * 2), "CPU")
            x = torch.rand(2)
            self.assertIn("elsewhere::twice", refusal(lambda: torch.ops.elsewhere.twice(x)))

    def test_no_op_of_core_aten_is_refused_outright(self):
        """A refusal comes before any argument is looked at, so these need not make sense."""
        made_up = {"Tensor": torch.ones(1), "int": 1, "float": 1.0, "number": 1, "bool": False}
        made_up |= {"List[int]": [1], "List[Tensor]": [torch.ones(1)], "str": "sum"}
        made_up |= {"List[Optional[Tensor]]": [None], "List[bool]": [True] * 3}
        checked = 0
        for name in torch._C._dispatch_get_all_op_names():
            stem, _, overload = name.removeprefix("aten::").partition(".")
            if not name.startswith("aten::"):
                continue
            op = getattr(getattr(torch.ops.aten, stem), overload or "default")
            if torch.Tag.core not in op.tags:
                continue
            checked += 1
            needed = [a for a in op._schema.arguments if not a.has_default_value()]
            arguments = {a.name: made_up.get(str(a.type)) for a in needed}
            with self.subTest(name), portable():
                try:
                    op(**arguments)
                except Exception as error:
                    self.assertNotIn(f"{name} has no portable kernel", str(error))
        self.assertGreater(checked, 180)


class TypesTest(unittest.TestCase):
    def test_half_precision_converts_exactly_and_does_not_compute(self):
        values = torch.cat([torch.randn(1000), torch.tensor([1e-40, 1e-7, 65520, math.inf])])
        for dtype in [torch.bfloat16, torch.float16]:
            every = torch.arange(-(2**15), 2**15, dtype=torch.int16).view(dtype)
            stock = digest([every.float(), values.to(dtype)])
            with portable():
                ours, x = [every.float(), values.to(dtype)], torch.ones(2, 2, dtype=dtype)
                calls = [x.exp, x.sum, x.erf, x.normal_, lambda x=x: x + x, lambda x=x: x @ x]
                calls += [lambda x=x: x.softmax(0), lambda x=x: x.float().sum(dtype=x.dtype)]
                for call in calls:
                    self.assertRegex(refusal(call), "half precision.*convert to float32")
            self.assertEqual(digest(ours), stock)

    def test_floats_become_integers_alike_everywhere(self):
        x = torch.tensor([-2.9, 2.9, 300, 1e30, math.nan])
        with portable():
            self.assertEqual(x.long().tolist(), [-2, 2, 300, -(2**63), -(2**63)])
            self.assertEqual(x.byte().tolist(), [254, 2, 44, 0, 0])

    def test_types_are_promoted_as_in_stock(self):
        kinds = [torch.int8, torch.int64, torch.float32, torch.float64]
        operands = [torch.tensor(v).to(kind) for kind in kinds for v in [3, [1, 2, 3]]]
        ops = [torch.add, torch.sub, torch.mul, torch.div, torch.pow, torch.atan2, torch.fmod]
        ops += [torch.remainder, torch.floor_divide, torch.xlogy, torch.maximum, torch.ldexp]
        ops += [lambda a, b: torch.add(a, b, alpha=2), lambda a, b: torch.addcmul(a, a, b)]
        ops += [lambda a, b: a.exp() * b.sqrt() + a.sum() + a.prod() + a.sigmoid()]
        ops += [lambda a, b: 2.5**a + a**0.5 + a % 1.5 + b // 2 + torch.rsub(a, 1, alpha=3)]
        for number, op in enumerate(ops):
            for a in operands:
                for b in operands:
                    with self.subTest(op=number, a=a, b=b):
                        with portable():
                            ours = op(a, b)
                        torch.testing.assert_close(ours, op(a, b), rtol=1e-6, atol=0)


class BeyondTheSamplesTest(unittest.TestCase):
    """Arguments that op_db does not have."""

    def test_what_stock_rejects_is_not_given_a_value(self):
        f, whole = nn.functional, torch.tensor([[2, 0], [0, 2]])
        calls = [
            lambda: torch.rand_like(whole),
            lambda: torch.randint(300, (2,), dtype=torch.uint8),
            lambda: torch.linalg.inv(whole),
            lambda: whole[0] @ torch.ones(2),
            lambda: torch.ones(2, 2, 2).trace(),
            lambda: f.interpolate(whole[None, None], (3, 3), mode="bilinear"),
            lambda: f.cross_entropy(torch.ones(1, 3, 2, 4), torch.ones(1, 4, 2).long()),
            lambda: f.nll_loss(whole.double(), torch.ones(2)),
            lambda: torch.zeros(5, 3).index_add(0, whole[0], torch.ones(3, 2)),
            lambda: f.embedding_bag(whole - 1, torch.ones(3, 2), mode="max"),
        ]
        for number, call in enumerate(calls):
            for scope in [contextlib.nullcontext, portable]:
                with self.subTest(number), scope(), self.assertRaises((RuntimeError, IndexError)):
                    call()

    def test_edges_and_sizes(self):
        torch.manual_seed(1)
        x = torch.randn(300, 100, dtype=torch.float64, requires_grad=True)
        calls = [
            lambda: x[:0].var() + x[0, 0],
            lambda: x[0, :2].var(correction=3).isinf() * x[0, 0],
            lambda: torch.ops.aten.smooth_l1_loss(x, x.flip(0), 1, 0.0),
            lambda: torch.cdist(x, x[:200] + 1, 1).sin().sum(),
            lambda: torch.pdist(x).sin().sum(),
            lambda: (2.5**x).sum(),
        ]
        for number, call in enumerate(calls):
            results = []
            for scope in [portable, contextlib.nullcontext]:
                with scope():
                    y = call()
                    results.append([y, *torch.autograd.grad(y, x)])
            with self.subTest(number):
                torch.testing.assert_close(*results, equal_nan=True)

    def test_the_first_revision_stops_at_a_corrected_variance(self):
        with portable(revision=1), self.assertRaisesRegex(RuntimeError, "numerics_revision: 2"):
            torch.ones(0).var()

    def test_strides_decide_nothing(self):
        places, values = torch.tensor([[0, 1], [1, 0]]), torch.tensor([[1.0, 2], [3, 4]])
        square, images = torch.randn(9, 9, dtype=torch.float64), torch.randn(1, 8, 90, 90)

        def results(laid_out):
            x = laid_out(images).requires_grad_()
            y = nn.functional.interpolate(x, scale_factor=2.01)
            (slopes,) = torch.autograd.grad(y, x, 1 / y.detach())
            # Each pixel gets the reciprocal of its own value, a whole number of times.
            torch.testing.assert_close(slopes * x, (slopes * x).round())
            with torch.inference_mode():
                determinant = laid_out(square).det()
            written = torch.zeros(2).index_put_([laid_out(places)], laid_out(values))
            return [y, determinant, written, torch.zeros(2).put_(laid_out(places), values)]

        def transposed(x):
            return (
                x.movedim(1, -1).contiguous().movedim(-1, 1) if x.dim() == 4 else x.T.contiguous().T
            )

        with portable():
            self.assertEqual(digest(results(transposed)), digest(results(torch.clone)))

    def test_a_small_update_does_not_copy_its_table(self):
        table, rows = torch.zeros(10**5, 100), torch.tensor([3, 3])
        with portable(), torch.profiler.profile(profile_memory=True) as profile:
            table.index_add_(0, rows, torch.ones(2, 100))
            table.index_put_([rows], torch.ones(100), accumulate=True)
            table.scatter_add_(0, rows[:, None].expand(2, 100), torch.ones(2, 100))
        self.assertLess(max(e.cpu_memory_usage for e in profile.events()), table.nbytes / 10)
        self.assertEqual((table[3].sum(), table.sum()), (600, 600))

    def test_the_factories_of_other_libraries_still_work_afterwards(self):
        with portable():
            torch.ones(2).sum()
        self.assertEqual(torch.ops.prims.scalar_tensor(2.0, dtype=torch.float32, device="cpu"), 2)


class RandomTest(unittest.TestCase):
    def test_draws_follow_seeds_states_and_generators(self):
        with portable():
            torch.manual_seed(1)
            first, state, second = torch.randn(9), torch.get_rng_state(), torch.randn(9)
            torch.set_rng_state(state)
            own = torch.randn(9, generator=torch.Generator().manual_seed(1))
            self.assertTrue(torch.randn(9).equal(second))
            self.assertTrue(own.equal(first))
            self.assertFalse(first.equal(second))
            torch.manual_seed(2)
            self.assertFalse(torch.randn(9).equal(first))

    def test_activation_checkpointing_changes_no_bit(self):
        def block(x):
            return nn.functional.dropout(attend(x, x, x, dropout_p=0.5), 0.5).square()

        def gradient(run):
            torch.manual_seed(1)
            x = torch.randn(2, 2, 9, 4, requires_grad=True)
            run(x).sum().backward()
            return x.grad

        with portable():
            for reentrant in [False, True]:
                again = gradient(lambda x, r=reentrant: checkpoint(block, x, use_reentrant=r))
                self.assertTrue(again.equal(gradient(block)))

    def test_samplers_have_the_distributions_of_stock(self):
        n = 40_000
        d, t = distributions, torch.tensor
        weights = t([0.1, 0, 0.6, 0.3])
        laws = [d.Normal(1.0, 2.0), d.Uniform(-1.0, 3.0), d.Exponential(3.0), d.Cauchy(1.0, 2.0)]
        laws += [d.Gamma(shape, 2.0) for shape in [0.2, 1.0, 30.0]]
        laws += [d.Poisson(rate) for rate in [0.5, 20.0, 1e4]]
        laws += [d.Binomial(count, t(0.3)) for count in [5, 40, 10**5]]
        laws += [d.Beta(0.5, 2.0), d.Dirichlet(weights + 1), d.Bernoulli(0.2), d.Geometric(0.2)]
        laws += [d.Categorical(weights), d.Multinomial(5, weights), d.StudentT(3.0), d.Chi2(2.0)]
        laws += [
            d.Laplace(0.0, 1.0),
            d.LogNormal(0.0, 1.0),
            d.Gumbel(0.0, 1.0),
            d.VonMises(0.0, 2.0),
        ]
        laws += [d.Weibull(1.0, 2.0), d.NegativeBinomial(3, t(0.4)), d.Normal(t(0.0).double(), 1)]
        laws += [d.MultivariateNormal(torch.zeros(2), t([[2.0, 1], [1, 1]]))]
        draws = [lambda law=law: law.sample((n,)).reshape(n, -1)[:, -1] for law in laws]
        draws += [
            lambda: torch.multinomial(weights.expand(n, 4), 2)[:, 1],
            lambda: torch.stack([torch.randperm(4) for _ in range(n)]) @ t([1, 4, 16, 64]),
            lambda: torch.empty(n).geometric_(0.3),
            lambda: torch.empty(n).log_normal_(),
            lambda: torch.empty(n, dtype=torch.float64).uniform_(-1, 2),
            lambda: torch.empty(n, dtype=torch.int64).random_(),
            lambda: torch.empty(n, dtype=torch.int8).random_(),
            lambda: torch.empty(n, dtype=torch.bool).bernoulli_(0.3),
            lambda: nn.init.trunc_normal_(torch.empty(n), 0, 1, -1, 2),
            lambda: nn.functional.rrelu(-torch.ones(n), training=True),
        ]
        torch.manual_seed(1)
        for number, draw in enumerate(draws):
            with self.subTest(laws[number] if number < len(laws) else number):
                with portable():
                    ours = draw()
                stock = draw()
                self.assertEqual((ours.shape, ours.dtype), (stock.shape, stock.dtype))
                # Kolmogorov and Smirnov's test, at a level of one in a million.
                both = [x.double().sort().values for x in (ours, stock)]
                below = [torch.searchsorted(x, torch.cat(both), right=True) for x in both]
                distance = (below[0] - below[1]).abs().max() / n
                self.assertLess(distance, math.sqrt(math.log(2e6) / n))

    def test_reparametrised_draws_have_the_gradient_of_their_mean(self):
        torch.manual_seed(1)
        for shape in [0.3, 2.0, 50.0]:
            a = torch.tensor([shape, shape], requires_grad=True)
            with portable():
                laws = [distributions.Gamma(a[0], 1.0), distributions.Beta(a[1], 3.0)]
                sum(law.rsample((40_000,)).mean() for law in laws).backward()
            exact = torch.tensor([1, 3 / (shape + 3) ** 2])
            torch.testing.assert_close(a.grad, exact, rtol=0.03, atol=0)


class AttentionTest(unittest.TestCase):
    def test_a_mask_dropout_and_groups_in_the_fused_kernel(self):
        torch.manual_seed(1)
        q, k, v = (torch.randn(2, heads, 70, 70, requires_grad=True) for heads in [4, 2, 2])
        mask, weights = torch.rand(2, 1, 70, 70) < 0.8, torch.randn(2, 4, 70, 70)
        mask[0, 0, 3] = False
        options = {"attn_mask": mask, "dropout_p": 0.3, "enable_gqa": True}
        results = []
        for backend in [SDPBackend.FLASH_ATTENTION, SDPBackend.MATH]:
            torch.manual_seed(2)
            with portable(), sdpa_kernel(backend):
                out = attend(q, k, v, **options)
                results.append([out, *torch.autograd.grad(out, [q, k, v], weights)])
        self.assertIn("FlashAttention", results[0][0].grad_fn.name())
        self.assertNotIn("FlashAttention", results[1][0].grad_fn.name())
        # Both routes drop the same weights, so a recomputation may take the other.
        torch.testing.assert_close(*results)
        self.assertFalse(results[0][0].allclose(attend(q, k, v, mask, enable_gqa=True), atol=0.1))

    def test_the_fused_layers_of_evaluation(self):
        x, padding = torch.randn(2, 9, 16), torch.arange(9) >= torch.tensor([[9], [5]])
        ahead = torch.ones(9, 9, dtype=torch.bool).triu(1)
        for norm_first in [False, True]:
            layer = nn.TransformerEncoderLayer(16, 2, 32, 0, "gelu", 1e-5, True, norm_first).eval()
            for masks in [(None, None), (None, padding), (ahead, None), (ahead, padding)]:
                results = []
                for scope in [portable, contextlib.nullcontext]:
                    with scope(), torch.inference_mode():
                        results.append([layer(x, *masks), layer.self_attn(x, x, x, masks[1])])
                torch.testing.assert_close(*results)

    def test_an_encoder_takes_padding_in_evaluation(self):
        x, padding = torch.randn(2, 9, 16), torch.arange(9) >= torch.tensor([[9], [5]])
        encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(16, 2, batch_first=True), 2)
        with portable(), torch.no_grad():
            ours = encoder.eval()(x, src_key_padding_mask=padding)
        torch.testing.assert_close(ours[~padding], encoder(x, None, padding)[~padding])


class OptimizersTest(unittest.TestCase):
    def test_every_optimizer_steps_as_stock_does(self):
        o = torch.optim
        kinds = [k for k in vars(o).values() if isinstance(k, type) and k is not o.Optimizer]
        cases = [(kind, {}) for kind in kinds]
        loops = {o.LBFGS, o.Muon, o.SparseAdam}
        cases += [
            (kind, {"foreach": True, "weight_decay": 0.1})
            for kind in set(kinds) - loops - {o.Rprop}
        ]
        fused = {"fused": True, "weight_decay": 0.1, "maximize": True}
        cases += [(kind, fused) for kind in [o.Adam, o.AdamW, o.Adagrad, o.SGD]]
        cases += [(o.Adam, {"fused": True, "amsgrad": True})]
        cases += [(o.SGD, {"fused": True, "momentum": 0.9, "nesterov": True})]
        for kind, options in cases:
            with self.subTest(kind.__name__, **options):
                torch.manual_seed(1)
                start = nn.Embedding(9, 4, sparse=kind is o.SparseAdam)

                def trained(start=start, kind=kind, options=options):
                    model = copy.deepcopy(start)
                    optimizer = kind(model.parameters(), lr=0.02, **options)

                    def loss():
                        optimizer.zero_grad()
                        value = model(torch.tensor([1, 5, 1])).square().sum()
                        value.backward()
                        if not model.sparse and kind is not o.LBFGS:
                            nn.utils.clip_grad_norm_(model.parameters(), 1)
                        return value

                    for _ in range(4):
                        optimizer.step(loss)
                    return model.weight

                with portable():
                    if kind is o.Muon:  # It computes in bfloat16.
                        self.assertIn("half precision", refusal(trained))
                        continue
                    ours = trained()
                self.assertFalse(ours.equal(start.weight))
                torch.testing.assert_close(ours, trained(), rtol=1e-4, atol=1e-5)


class LogitsGradientTest(unittest.TestCase):
    def test_it_is_right_for_the_logits_and_the_target_and_has_a_gradient_itself(self):
        torch.manual_seed(1)
        logits, target = (torch.rand(3, 4, dtype=torch.double).requires_grad_() for _ in "ab")
        weights = [None, torch.rand(4, dtype=torch.double)]
        for weight, positive, reduction in itertools.product(weights, weights, ["none", "mean"]):
            loss = functools.partial(
                nn.functional.binary_cross_entropy_with_logits,
                weight=weight,
                pos_weight=positive,
                reduction=reduction,
            )
            with portable():
                name = loss(logits, target).grad_fn.name()
                self.assertEqual(name, "BinaryCrossEntropyWithLogitsBackward")
                self.assertTrue(torch.autograd.gradcheck(loss, (logits, target)))
                self.assertTrue(torch.autograd.gradgradcheck(loss, (logits, target)))


if __name__ == "__main__":
    unittest.main()
