// Random fills, addressed through the scope.

#include <algorithm>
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
    const Floats& self, Randomness random,
    absl::FunctionRef<void(Kernels&, const RandomStream&, std::span<float>)> fill) {
  std::optional<RandomStream> stream = random.Next();
  // A model that is only being sized may still compute with a small tensor, as by a QR.
  if (!stream && self.numel() <= 1 << 20) stream.emplace(RandomAddress());
  if (stream) {
    const at::Tensor values = self.contiguous();
    fill(KernelsFor(self), *stream, Values(values));
    if (!values.is_same(self)) self.copy_(values);
  }
  return self;
}

at::Tensor Uniform(const Floats& self, double low, double high, Randomness random) {
  return FillRandomly(
      self, random, [&](Kernels& kernels, const RandomStream& stream, std::span<float> out) {
        kernels.FillUniform(stream, static_cast<float>(low), static_cast<float>(high), out);
      });
}

at::Tensor Normal(const Floats& self, double mean, double deviation, Randomness random) {
  return FillRandomly(self, random,
                      [&](Kernels& kernels, const RandomStream& stream, std::span<float> out) {
                        kernels.FillNormal(stream, mean, deviation, out);
                      });
}

at::Tensor Bernoulli(const Floats& self, double probability, Randomness random) {
  TORCH_CHECK(probability >= 0 && probability <= 1, probability, " is no probability");
  return FillRandomly(self, random,
                      [&](Kernels& kernels, const RandomStream& stream, std::span<float> out) {
                        kernels.FillBernoulli(stream, probability, out);
                      });
}

int DigitsOf(const at::Tensor& x) {
  if (x.scalar_type() == at::kBool) return 1;
  if (x.is_floating_point()) return AsReals(x).scalar_type() == at::kDouble ? 53 : 24;
  return std::min(63, (8 * static_cast<int>(x.element_size())) - (x.is_signed() ? 1 : 0));
}

// Value i comes from block i. The host draws them. Without a bound, they go as far as the type
// counts without gaps.
at::Tensor WholeNumbers(const at::Tensor& self, int64_t low, std::optional<int64_t> bound,
                        Randomness random) {
  const uint64_t count =
      (bound ? static_cast<uint64_t>(*bound) : uint64_t{1} << DigitsOf(self)) - low;
  TORCH_CHECK(!bound || low < *bound, "there is no number from ", low, " that is below ", *bound);
  TORCH_CHECK(!bound || self.is_floating_point() || DigitsOf(self) == 63 ||
                  (*bound <= int64_t{1} << DigitsOf(self) &&
                   low >= (self.is_signed() ? -(int64_t{1} << DigitsOf(self)) : 0)),
              self.scalar_type(), " cannot hold the numbers from ", low, " below ", *bound);
  const at::Tensor values = self.new_full(self.sizes(), low, at::dtype(at::kLong).device(at::kCPU));
  if (const auto stream = random.Next()) {
    auto* out = reinterpret_cast<uint64_t*>(values.data_ptr<int64_t>());
    for (int64_t i = 0; i < values.numel(); ++i)
      out[i] += count == 0 ? stream->Below(i, -1) : stream->Below(i, count);
  }
  return self.copy_(values);
}

const bool kRandomFills = RegisterOpsForAnyDevice({
    {"bernoulli_.float", Typed<Bernoulli>},
    {"normal_", Typed<Normal>},
    Op("random_",
       [](const at::Tensor& self, Randomness random) { return WholeNumbers(self, 0, {}, random); }),
    {"random_.from", Typed<WholeNumbers>},
    Op("random_.to", [](const at::Tensor& self, int64_t bound,
                        Randomness random) { return WholeNumbers(self, 0, bound, random); }),
    {"uniform_", Typed<Uniform>},
});

}  // namespace
}  // namespace verbatim::numerics
