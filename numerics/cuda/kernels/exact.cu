// The ops of numerics/cuda/exact.h.
#include <type_traits>

#include "numerics/cuda/kernels/prelude.h"

namespace verbatim::numerics::cuda {

// Of the first operands, at element `index`.
template <int kOperands>
VERBATIM_INLINE std::array<int64_t, kOperands> OffsetsOf(const ExactPass& pass, uint32_t index) {
  std::array<int64_t, kOperands> offsets = {};
  VERBATIM_UNROLL(8)
  for (int dim = 0; dim < kMostDims; ++dim) {
    if (dim == pass.op.dims) break;
    const uint32_t rest = pass.divisors[dim].Quotient(index);
    const uint32_t digit = index - (rest * static_cast<uint32_t>(pass.op.sizes[dim]));
    VERBATIM_UNROLL(4)
    for (int i = 0; i < kOperands; ++i) offsets[i] += digit * pass.op.operands[i].strides[dim];
    index = rest;
  }
  return offsets;
}

template <typename T>
VERBATIM_INLINE T ResultOf(Exact op, T x, T y) {
  // Integers wrap round, as they do in LibTorch.
  using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  const auto u = static_cast<Wrapping>(x);
  const auto v = static_cast<Wrapping>(y);
  switch (op) {
    case Exact::kAdd:
      return u + v;
    case Exact::kSubtract:
      return u - v;
    case Exact::kTimes:
      return u * v;
    case Exact::kDivide:
      return std::is_integral_v<T> ? 0 : u / v;
    case Exact::kNegate:
      return -u;
    case Exact::kAbs:
      return x < 0 ? -u : u + 0;
    case Exact::kSign:
      return x < 0 ? -1 : x > 0 ? 1 : 0;
    case Exact::kLarger:
      return x < y || !(y <= y) ? y : x;  // NOLINT(misc-redundant-expression): true of NaN.
    case Exact::kSmaller:
      return y < x || !(y <= y) ? y : x;  // NOLINT(misc-redundant-expression)
    case Exact::kEqual:
      return x == y;
    case Exact::kUnequal:
      return x != y;
    case Exact::kLess:
      return x < y;
    case Exact::kAtMost:
      return x <= y;
    default:
      return x;
  }
}

// Calls `body` with a pointer of the operand's type.
template <typename Body>
VERBATIM_INLINE void WithType(const ExactOperand& operand, Body body) {
  switch (operand.type) {
    case Type::kBool:
      return body(static_cast<bool*>(operand.data));
    case Type::kByte:
      return body(static_cast<uint8_t*>(operand.data));
    case Type::kInt:
      return body(static_cast<int32_t*>(operand.data));
    case Type::kLong:
      return body(static_cast<int64_t*>(operand.data));
    case Type::kFloat:
      return body(static_cast<float*>(operand.data));
    case Type::kDouble:
      return body(static_cast<double*>(operand.data));
  }
}

template <typename T>
VERBATIM_INLINE T ConstantOf(const ExactOperand& operand) {
  return operand.type >= Type::kFloat ? static_cast<T>(operand.real)
                                      : static_cast<T>(operand.whole);
}

template <typename T>
VERBATIM_INLINE T ValueOf(const ExactOperand& operand, int64_t offset) {
  T value = ConstantOf<T>(operand);
  if (operand.data == nullptr) return value;
  WithType(operand, [&](auto* data) { value = static_cast<T>(data[offset]); });
  return value;
}

template <typename T>
VERBATIM_INLINE void ComputeIn(const ExactOp& op, const std::array<int64_t, 4>& offsets) {
  const T x = ValueOf<T>(op.operands[1], offsets[1]);
  const T y = ValueOf<T>(op.operands[2], offsets[2]);
  const T result = op.op != Exact::kWhere                      ? ResultOf(op.op, x, y)
                   : ValueOf<bool>(op.operands[3], offsets[3]) ? x
                                                               : y;
  WithType(op.operands[0],
           [&]<typename Out>(Out* out) { out[offsets[0]] = static_cast<Out>(result); });
}

VERBATIM_KERNEL(Exactly) {
  if (ThreadInGrid() >= a.count) return;
  const std::array<int64_t, 4> offsets = OffsetsOf<4>(a, static_cast<uint32_t>(ThreadInGrid()));
  if (a.op.in == Type::kFloat) return ComputeIn<float>(a.op, offsets);
  if (a.op.in == Type::kDouble) return ComputeIn<double>(a.op, offsets);
  ComputeIn<int64_t>(a.op, offsets);
}

// A thread loads all its values before it stores any, so that the loads overlap.
VERBATIM_KERNEL(ExactlyOnFloats) {
  const auto index = [](int i) {
    return (((blockIdx.x * kExactValuesOfThread) + i) * blockDim.x) + threadIdx.x;
  };
  const auto value = [&](int operand, int64_t offset) {
    const auto* data = static_cast<const float*>(a.op.operands[operand].data);
    return data == nullptr ? ConstantOf<float>(a.op.operands[operand]) : data[offset];
  };
  std::array<int64_t, kExactValuesOfThread> places = {};
  std::array<std::array<float, 2>, kExactValuesOfThread> inputs = {};
  VERBATIM_UNROLL(4)
  for (int i = 0; i < kExactValuesOfThread; ++i) {
    if (index(i) >= a.count) break;
    const std::array<int64_t, 3> offsets = OffsetsOf<3>(a, index(i));
    places[i] = offsets[0];
    inputs[i] = {value(1, offsets[1]), value(2, offsets[2])};
  }
  VERBATIM_UNROLL(4)
  for (int i = 0; i < kExactValuesOfThread; ++i) {
    if (index(i) >= a.count) break;
    static_cast<float*>(a.op.operands[0].data)[places[i]] =
        ResultOf(a.op.op, inputs[i][0], inputs[i][1]);
  }
}

VERBATIM_KERNEL(FindExtremes) {
  if (lanes::Row() >= a.rows) return;
  const float* x = a.x + (lanes::Row() * a.n);
  float best = x[0];
  int64_t place = 0;
  const auto offer = [&](float value, int64_t at) {
    const bool ties = value == best || (std::isnan(value) && std::isnan(best));
    const bool beats = std::isnan(value) || (a.smallest ? value < best : value > best);
    if (!(ties ? at < place : beats)) return;
    best = value;
    place = at;
  };
  lanes::ForEach(a.n, [&](auto at) { offer(at.Load(x), at.index); });
  for (int half = kLogicalLanes / 2; half > 0; half /= 2) {
    const float value = __shfl_xor_sync(lanes::Members(), best, half);
    offer(value, __shfl_xor_sync(lanes::Members(), place, half));
  }
  if (lanes::Lane() > 0) return;
  a.values[lanes::Row()] = best;
  a.places[lanes::Row()] = place;
}

}  // namespace verbatim::numerics::cuda
