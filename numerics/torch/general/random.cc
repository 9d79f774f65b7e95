// Random ops other than the float32 fills. Value i of a result draws from sampler i of one stream.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <optional>

#include "absl/functional/function_ref.h"
#include "numerics/functions.h"
#include "numerics/sampler.h"
#include "numerics/special_functions.h"
#include "numerics/torch/general/tools.h"

namespace verbatim::numerics::general {
namespace {

using Parameters = const double*;

// The first operand gives the result's shape and type.
Tensor Drawn(at::TensorList operands, Randomness random,
             absl::FunctionRef<double(Sampler&, Parameters)> draw) {
  const RandomStream stream = random.Next().value_or(RandomStream({}));
  const Tensor values = MapValues(operands, at::kDouble, [&](int64_t i, Parameters parameters) {
    Sampler sampler(stream, i);
    return draw(sampler, parameters);
  });
  return values.to(operands[0].scalar_type());
}

Tensor Fill(In x, Randomness random, absl::FunctionRef<double(Sampler&)> draw) {
  TORCH_CHECK(x.is_floating_point(), "this distribution needs floats, and not ", x.scalar_type());
  return x.copy_(
      Drawn(x, random, [&](Sampler& sampler, Parameters /*unused*/) { return draw(sampler); }));
}

Tensor FillUniform(In x, double low, double high, Randomness random) {
  return Fill(x, random, [&](Sampler& s) { return low + ((high - low) * s.Uniform()); });
}

Tensor FillNormal(In x, double mean, double deviation, Randomness random) {
  return Fill(x, random, [&](Sampler& s) { return mean + (deviation * s.Normal()); });
}

Tensor FillLogNormal(In x, double mean, double deviation, Randomness random) {
  return Fill(x, random, [&](Sampler& s) { return math::Exp(mean + (deviation * s.Normal())); });
}

Tensor FillExponential(In x, double rate, Randomness random) {
  TORCH_CHECK(rate > 0, "a rate of ", rate, " is not positive");
  return Fill(x, random, [&](Sampler& s) { return s.Exponential() / rate; });
}

Tensor FillCauchy(In x, double median, double width, Randomness random) {
  return Fill(x, random, [&](Sampler& s) {
    return median + (width * math::Tan(std::numbers::pi * (s.Uniform() - 0.5)));
  });
}

Tensor FillGeometric(In x, double p, Randomness random) {
  TORCH_CHECK(p > 0 && p < 1, p, " is not between 0 and 1");
  return x.copy_(Drawn(x, random, [&](Sampler& s, Parameters /*unused*/) {
    return 1 + std::floor(s.Exponential() / -math::Log1p(-p));
  }));
}

Tensor FillBernoulli(In x, In p, Randomness random) {
  TORCH_CHECK((p >= 0).logical_and(p <= 1).all().item<bool>(),
              "a probability is not between 0 and 1");
  return x.copy_(Drawn({x, p}, random, [](Sampler& s, Parameters values) {
    return s.Uniform() < values[1] ? 1.0 : 0.0;
  }));
}

Tensor NormalOf(In mean, In deviation, Randomness random) {
  TORCH_CHECK(!IsWhole(mean) && !IsWhole(deviation), "a normal distribution needs floats");
  TORCH_CHECK((deviation >= 0).all().item<bool>(), "a standard deviation is negative");
  return Drawn({mean.to(CommonType({mean, deviation})), deviation}, random,
               [](Sampler& s, Parameters p) { return p[0] + (p[1] * s.Normal()); });
}

Tensor PoissonOf(In mean, Randomness random) {
  TORCH_CHECK((mean >= 0).all().item<bool>(), "a Poisson rate is negative");
  return Drawn(mean, random, [](Sampler& s, Parameters p) { return s.Poisson(p[0]); });
}

Tensor BinomialOf(In trials, In probability, Randomness random) {
  return Drawn({trials, probability}, random,
               [](Sampler& s, Parameters p) { return s.Binomial(p[0], p[1]); });
}

// No draw is 0, whose logarithm the distributions take.
double LeastNormal(In x) { return x.scalar_type() == at::kFloat ? 0x1p-126 : 0x1p-1022; }

Tensor GammaOf(In shape, Randomness random) {
  return Drawn(shape, random, [](Sampler& s, Parameters p) { return s.Gamma(p[0]); })
      .clamp_min(LeastNormal(shape));
}

Tensor DirichletOf(In shape, Randomness random) {
  const Tensor gammas = GammaOf(shape.to(at::kDouble), random);
  return (gammas / gammas.sum(-1, /*keepdim=*/true))
      .to(shape.scalar_type())
      .clamp(LeastNormal(shape), 1 - (shape.scalar_type() == at::kFloat ? 0x1p-24 : 0x1p-53));
}

// How a draw moves with a parameter if its quantile stays. `tail` is the probability below the
// draw or above it. The slope of its logarithm is a central difference.
double ImplicitSlope(double parameter, bool above, double log_density,
                     absl::FunctionRef<double(double)> tail) {
  const double step = 1e-4 * std::min(parameter, std::sqrt(parameter));
  const double slope = math::Log(tail(parameter + step) / tail(parameter - step)) / (2 * step);
  return (above ? slope : -slope) * math::Exp(math::Log(tail(parameter)) - log_density);
}

Tensor GammaSlopes(In shapes, In draws) {
  return MapValues({shapes, draws}, shapes.scalar_type(), [](int64_t /*i*/, Parameters p) {
    const double x = p[1];
    const bool above = x > p[0] + 1;
    return ImplicitSlope(
        p[0], above, ((p[0] - 1) * math::Log(x)) - x - math::LogGamma(p[0]),
        [&](double a) { return above ? math::UpperGamma(a, x) : math::LowerGamma(a, x); });
  });
}

// That of a beta draw, divided by 1 less the draw.
Tensor DirichletSlopes(In draws, In shapes, In totals) {
  return MapValues({draws, shapes, totals}, draws.scalar_type(), [](int64_t /*i*/, Parameters p) {
    const double x = p[0];
    const double b = p[2] - p[1];
    const bool above = x > (p[1] + 1) / (p[2] + 2);
    const double log_beta = math::LogGamma(p[1]) + math::LogGamma(b) - math::LogGamma(p[2]);
    return ImplicitSlope(
        p[1], above, ((p[1] - 1) * math::Log(x)) + (b * math::Log1p(-x)) - log_beta, [&](double a) {
          return above ? math::IncompleteBeta(b, a, 1 - x) : math::IncompleteBeta(a, b, x);
        });
  });
}

// Fisher and Yates's shuffle.
Tensor Shuffled(int64_t count, Randomness random, In out) {
  TORCH_CHECK(count >= 0, "there is no permutation of ", count, " numbers");
  const RandomStream stream = random.Next().value_or(RandomStream({}));
  const Tensor order = at::arange(count, at::kLong);
  int64_t* const values = order.data_ptr<int64_t>();
  for (int64_t i = 1; i < count; ++i) std::swap(values[i], values[stream.Below(i, i + 1)]);
  return out.resize_({count}).copy_(order);
}

// Without replacement, the classes run a race whose times are exponential.
Tensor Multinomial(In given, int64_t count, bool replacement, Randomness random) {
  const Tensor weights = given.to(at::kDouble).contiguous();
  TORCH_CHECK(weights.dim() == 1 || weights.dim() == 2,
              "the probabilities must be a vector or a matrix");
  TORCH_CHECK(count > 0 && (replacement || count <= weights.size(-1)), "cannot draw ", count,
              " of ", weights.size(-1), " classes");
  const Tensor sums = weights.cumsum(-1);
  const Tensor total = sums.narrow(-1, -1, 1);
  TORCH_CHECK((weights >= 0).all().item<bool>() &&
                  (total > 0).logical_and(total.isfinite()).all().item<bool>(),
              "the probabilities hold inf, NaN or a negative number, or add up to 0");
  if (!replacement)
    return std::get<1>(Drawn(weights, random, [](Sampler& s, Parameters p) {
                         return p[0] == 0 ? 0 : p[0] / s.Exponential();
                       }).topk(count));
  Ints shape = weights.sizes().vec();
  shape.back() = count;
  return at::searchsorted(sums, Drawn(total.expand(shape), random, [](Sampler& s, Parameters p) {
                            return p[0] * (1 - s.Uniform());
                          }));
}

Results<2> Dropout(In x, double p, std::optional<bool> training) {
  if (!training.value_or(true)) return {x.clone(), at::ones_like(x, at::kBool)};
  const Tensor kept = x.new_empty(x.sizes()).bernoulli_(1 - p);
  return {x * kept * (p == 1 ? 0 : 1 / (1 - p)), kept.to(at::kBool)};
}

Tensor RandomLeakyRelu(In x, In slopes, double low, double high, bool training, Randomness random) {
  if (!training) return at::leaky_relu(x, (low + high) / 2);
  return x * FillUniform(slopes, low, high, random).masked_fill_(x > 0, 1);
}

const bool kRandomOps = RegisterGeneralOps({
    {"_dirichlet_grad", Typed<DirichletSlopes>},
    {"_sample_dirichlet", Typed<DirichletOf>},
    {"_standard_gamma", Typed<GammaOf>},
    {"_standard_gamma_grad", Typed<GammaSlopes>},
    Op("bernoulli",
       [](In p, Randomness random) { return FillBernoulli(at::empty_like(p), p, random); }),
    {"bernoulli_.Tensor", Typed<FillBernoulli>},
    {"bernoulli_.float", Typed<FillBernoulli>},
    {"binomial", Typed<BinomialOf>},
    {"cauchy_", Typed<FillCauchy>},
    {"exponential_", Typed<FillExponential>},
    {"geometric_", Typed<FillGeometric>},
    {"log_normal_", Typed<FillLogNormal>},
    {"multinomial", Typed<Multinomial>},
    {"native_dropout", Typed<Dropout>},
    Op("native_dropout_backward",
       [](In grad, In kept, double scale) { return grad * kept * scale; }),
    {"normal.Tensor_Tensor", Typed<NormalOf>},
    {"normal.Tensor_float", Typed<NormalOf>},
    {"normal.float_Tensor", Typed<NormalOf>},
    {"normal_", Typed<FillNormal>},
    {"poisson", Typed<PoissonOf>},
    {"randperm.generator_out", Typed<Shuffled>},
    {"rrelu_with_noise", Typed<RandomLeakyRelu>},
    {"uniform_", Typed<FillUniform>},
});

const bool kRandomForms = RegisterCompositeOps({"bernoulli.*"});

}  // namespace

}  // namespace verbatim::numerics::general
