// A portable kernel for an op that Verbatim lacks. Without it a run stops and names aten::hypot.
// Autograd's formula for the gradient only divides and multiplies, so that needs no kernel.
#include <cmath>
#include <cstdint>

#include "numerics/parallel.h"
#include "numerics/torch/op_call.h"

namespace my_models {
namespace {

using verbatim::numerics::Data;

// libm's hypot differs between libraries, but IEEE fixes every bit of + * and sqrt. No output
// depends on another, so neither does the result on how threads share them out.
void Hypot(verbatim::numerics::OpCall& call) {
  const at::Tensor x = call.Floats(0).contiguous();
  const at::Tensor y = call.Floats(1).contiguous();
  if (x.sizes() != y.sizes()) call.Refuse("with broadcasting");
  const at::Tensor out = x.new_empty(x.sizes());
  const float* xs = Data(x);
  const float* ys = Data(y);
  float* lengths = Data(out);
  verbatim::numerics::ParallelRanges(x.numel(), 3, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const double a = xs[i];
      const double b = ys[i];
      lengths[i] = static_cast<float>(std::sqrt((a * a) + (b * b)));
    }
  });
  call.Return({out});
}

const bool kRegistered = verbatim::numerics::RegisterPortableOps({{"hypot", Hypot}});

}  // namespace
}  // namespace my_models
