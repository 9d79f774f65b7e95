// Random fills, addressed through the scope.

#include <cstdint>
#include <span>

#include "absl/functional/function_ref.h"
#include "numerics/torch/layout.h"
#include "numerics/torch/portable_scope.h"
#include "numerics/torch/typed_op.h"

namespace verbatim::numerics {
namespace {

// Values are addressed by their logical index, so strides do not matter.
at::Tensor FillRandomly(
    const Floats& self, Given generator,
    absl::FunctionRef<void(Kernels&, const RandomStream&, std::span<float>)> fill) {
  if (generator.given) Refuse("with a generator of its own");
  if (const auto stream = PortableScope::NextStream()) {
    const at::Tensor values = self.contiguous();
    fill(KernelsFor(self), *stream, Values(values));
    if (!values.is_same(self)) self.copy_(values);
  }
  return self;
}

at::Tensor Uniform(const Floats& self, double low, double high, Given generator) {
  return FillRandomly(
      self, generator, [&](Kernels& kernels, const RandomStream& stream, std::span<float> out) {
        kernels.FillUniform(stream, static_cast<float>(low), static_cast<float>(high), out);
      });
}

at::Tensor Normal(const Floats& self, double mean, double deviation, Given generator) {
  return FillRandomly(self, generator,
                      [&](Kernels& kernels, const RandomStream& stream, std::span<float> out) {
                        kernels.FillNormal(stream, mean, deviation, out);
                      });
}

at::Tensor Bernoulli(const Floats& self, double probability, Given generator) {
  TORCH_CHECK(probability >= 0 && probability <= 1, probability, " is no probability");
  return FillRandomly(self, generator,
                      [&](Kernels& kernels, const RandomStream& stream, std::span<float> out) {
                        kernels.FillBernoulli(stream, probability, out);
                      });
}

// Value i comes from block i. The host draws them.
at::Tensor WholeNumbers(const at::Tensor& self, int64_t low, std::optional<int64_t> bound,
                        Given generator) {
  if (generator.given || !bound) Refuse("with a generator of its own or without a bound");
  const int64_t high = *bound;
  TORCH_CHECK(low < high, "there is no number from ", low, " that is below ", high);
  const at::Tensor values = self.new_full(self.sizes(), low, at::dtype(at::kLong).device(at::kCPU));
  if (const auto stream = PortableScope::NextStream()) {
    int64_t* out = values.data_ptr<int64_t>();
    for (int64_t i = 0; i < values.numel(); ++i) out[i] += stream->Below(i, high - low);
  }
  return self.copy_(values);
}

void AllocateAndFill(OpCall& call) { call.RunStock(); }

const bool kRandomFills = RegisterOpsForAnyDevice({
    {"bernoulli_.float", Typed<Bernoulli>},
    {"normal_", Typed<Normal>},
    {"random_.from", Typed<WholeNumbers>},
    {"uniform_", Typed<Uniform>},
});

// LibTorch writes these with the fills above.
const bool kFactories = RegisterDefinedOps({
    {"rand", AllocateAndFill},
    {"rand_like", AllocateAndFill},
    {"randint", AllocateAndFill},
    {"randint.low", AllocateAndFill},
    {"randn", AllocateAndFill},
    {"randn_like", AllocateAndFill},
});

}  // namespace
}  // namespace verbatim::numerics
