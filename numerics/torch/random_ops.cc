// Random fills, addressed through the scope.

#include <cstdint>
#include <span>

#include "absl/functional/function_ref.h"
#include "numerics/torch/op_call.h"
#include "numerics/torch/portable_scope.h"

namespace verbatim::numerics {
namespace {

// Values are addressed by their logical index, so strides do not matter.
void FillRandomly(OpCall& call, int generator,
                  absl::FunctionRef<void(const RandomStream&, std::span<float>)> fill) {
  if (call.Has(generator)) call.Refuse("with a generator of its own");
  const at::Tensor self = call.Floats(0);
  if (const auto stream = PortableScope::NextStream()) {
    const at::Tensor values = self.contiguous();
    fill(*stream, Values(values));
    self.copy_(values);
  }
  call.Return({self});
}

void Uniform(OpCall& call) {
  FillRandomly(call, 3, [&](const RandomStream& stream, std::span<float> out) {
    stream.FillUniform(static_cast<float>(call.Number(1)), static_cast<float>(call.Number(2)), out);
  });
}

void Normal(OpCall& call) {
  FillRandomly(call, 3, [&](const RandomStream& stream, std::span<float> out) {
    stream.FillNormal(call.Number(1), call.Number(2), out);
  });
}

void Bernoulli(OpCall& call) {
  const double probability = call.Number(1);
  TORCH_CHECK(probability >= 0 && probability <= 1, probability, " is no probability");
  FillRandomly(call, 2, [&](const RandomStream& stream, std::span<float> out) {
    stream.FillBernoulli(probability, out);
  });
}

// Value i comes from block i.
void WholeNumbers(OpCall& call) {
  if (call.Has(3) || !call.Has(2)) call.Refuse("with a generator of its own or without a bound");
  const at::Tensor self = call.Tensor(0);
  const int64_t low = call.Int(1);
  const int64_t high = call.Int(2);
  TORCH_CHECK(low < high, "there is no number from ", low, " that is below ", high);
  const at::Tensor values = self.new_full(self.sizes(), low, at::kLong);
  if (const auto stream = PortableScope::NextStream()) {
    int64_t* out = values.data_ptr<int64_t>();
    for (int64_t i = 0; i < values.numel(); ++i) out[i] += stream->Below(i, high - low);
  }
  call.Return({self.copy_(values)});
}

void AllocateAndFill(OpCall& call) { call.RunStock(); }

const bool kFills = RegisterPortableOps({
    {"bernoulli_.float", Bernoulli},
    {"normal_", Normal},
    {"random_.from", WholeNumbers},
    {"uniform_", Uniform},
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
