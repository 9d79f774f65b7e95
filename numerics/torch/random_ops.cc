// Random fills, addressed through the scope.

#include <cstdint>
#include <span>

#include "absl/functional/function_ref.h"
#include "numerics/torch/layout.h"
#include "numerics/torch/op_call.h"
#include "numerics/torch/portable_scope.h"

namespace verbatim::numerics {
namespace {

// Values are addressed by their logical index, so strides do not matter.
void FillRandomly(OpCall& call, int generator,
                  absl::FunctionRef<void(Kernels&, const RandomStream&, std::span<float>)> fill) {
  if (call.Has(generator)) call.Refuse("with a generator of its own");
  const at::Tensor self = call.Floats(0);
  if (const auto stream = PortableScope::NextStream()) {
    const at::Tensor values = self.contiguous();
    fill(KernelsFor(self), *stream, Values(values));
    if (!values.is_same(self)) self.copy_(values);
  }
  call.Return({self});
}

void Uniform(OpCall& call) {
  FillRandomly(call, 3, [&](Kernels& kernels, const RandomStream& stream, std::span<float> out) {
    kernels.FillUniform(stream, static_cast<float>(call.Number(1)),
                        static_cast<float>(call.Number(2)), out);
  });
}

void Normal(OpCall& call) {
  FillRandomly(call, 3, [&](Kernels& kernels, const RandomStream& stream, std::span<float> out) {
    kernels.FillNormal(stream, call.Number(1), call.Number(2), out);
  });
}

void Bernoulli(OpCall& call) {
  const double probability = call.Number(1);
  TORCH_CHECK(probability >= 0 && probability <= 1, probability, " is no probability");
  FillRandomly(call, 2, [&](Kernels& kernels, const RandomStream& stream, std::span<float> out) {
    kernels.FillBernoulli(stream, probability, out);
  });
}

// Value i comes from block i. The host draws them.
void WholeNumbers(OpCall& call) {
  if (call.Has(3) || !call.Has(2)) call.Refuse("with a generator of its own or without a bound");
  const at::Tensor self = call.Tensor(0);
  const int64_t low = call.Int(1);
  const int64_t high = call.Int(2);
  TORCH_CHECK(low < high, "there is no number from ", low, " that is below ", high);
  const at::Tensor values = self.new_full(self.sizes(), low, at::dtype(at::kLong).device(at::kCPU));
  if (const auto stream = PortableScope::NextStream()) {
    int64_t* out = values.data_ptr<int64_t>();
    for (int64_t i = 0; i < values.numel(); ++i) out[i] += stream->Below(i, high - low);
  }
  call.Return({self.copy_(values)});
}

void AllocateAndFill(OpCall& call) { call.RunStock(); }

const bool kFills = RegisterOpsForAnyDevice({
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
