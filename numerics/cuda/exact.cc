#include "numerics/cuda/exact.h"

#include <algorithm>
#include <limits>

#include "numerics/cuda/gpu.h"
#include "numerics/cuda/kernels/arguments.h"
#include "numerics/divide_up.h"

namespace verbatim::numerics::cuda {
namespace {

int64_t BytesOf(Type type) {
  return type <= Type::kByte ? 1 : type == Type::kInt || type == Type::kFloat ? 4 : 8;
}

// The kernels count in 31 bits, so a larger array goes in halves.
void ApplyToHalves(ExactOp op) {
  const auto dim = std::ranges::max_element(op.sizes) - op.sizes.begin();
  const int64_t size = op.sizes[dim];
  op.sizes[dim] = size / 2;
  Apply(op);
  for (ExactOperand& operand : op.operands) {
    if (operand.data == nullptr) continue;
    operand.data = static_cast<char*>(operand.data) +
                   (size / 2 * operand.strides[dim] * BytesOf(operand.type));
  }
  op.sizes[dim] = size - (size / 2);
  Apply(op);
}

}  // namespace

void Apply(const ExactOp& op) {
  int64_t count = 1;
  for (int dim = 0; dim < op.dims; ++dim) count *= op.sizes[dim];
  if (count == 0) return;
  if (count > std::numeric_limits<int32_t>::max()) return ApplyToHalves(op);
  ExactPass pass = {op, static_cast<uint32_t>(count), {}};
  for (int dim = 0; dim < op.dims; ++dim) pass.divisors[dim] = Divisor::Of(op.sizes[dim]);
  const auto is_float = [](const ExactOperand& x) {
    return x.data == nullptr || x.type == Type::kFloat;
  };
  if (op.in == Type::kFloat && op.op != Exact::kWhere &&
      std::ranges::all_of(op.operands, is_float)) {
    Launch(kExactlyOnFloats, DivideUp(count, kExactValuesOfThread), pass);
  } else {
    Launch(kExactly, count, pass);
  }
}

void Apply(const RowExtremes& extremes) {
  Launch(kFindExtremes, extremes.rows * kLogicalLanes, extremes);
}

}  // namespace verbatim::numerics::cuda
