// Ranges of numbers. Each value is computed in double by itself, and rounded once.
#include <cmath>
#include <cstdint>
#include <optional>

#include "absl/functional/function_ref.h"
#include "numerics/functions.h"
#include "numerics/torch/general/tools.h"

namespace verbatim::numerics::general {
namespace {

Tensor Filled(In out, In values) {
  if (out.numel() != values.numel()) out.resize_({values.numel()});
  return out.copy_(values.view(out.sizes()));
}

Tensor Formula(int64_t count, absl::FunctionRef<double(double i)> value) {
  return MapValues(
      at::empty({}, at::kDouble).expand({count}), at::kDouble,
      [&](int64_t i, const double* /*values*/) { return value(static_cast<double>(i)); });
}

OrStock Arange(Number start, Number end, Number step, In out) {
  if (IsWhole(out)) return std::nullopt;
  const double first = start.toDouble();
  const double stride = step.toDouble();
  const double count = (end.toDouble() - first) / stride;
  TORCH_CHECK(count >= 0 && count < 0x1p62, "there is no range from ", start, " to ", end,
              " in steps of ", step);
  return Filled(out, Formula(static_cast<int64_t>(std::ceil(count)),
                             [&](double i) { return first + (i * stride); }));
}

// From the nearer end, so that both are exact.
Tensor Spaced(double start, double end, int64_t count) {
  TORCH_CHECK(count >= 0, "the number of steps must not be negative");
  const auto last = static_cast<double>(count - 1);
  const double step = (end - start) / last;
  return Formula(count, [&](double i) {
    return i == 0 ? start : 2 * i < last ? start + (i * step) : end - ((last - i) * step);
  });
}

Tensor Linspace(double start, double end, int64_t count, In out) {
  return Filled(out, IsWhole(out) ? Spaced(std::trunc(start), std::trunc(end), count)
                                  : Spaced(start, end, count));
}

Tensor Logspace(double start, double end, int64_t count, double base, In out) {
  return Filled(out, at::pow(base, Spaced(start, end, count)));
}

const bool kRanges = RegisterDefinedOps({
    {"arange.start_out", Typed<Arange>},
    {"linspace.out", Typed<Linspace>},
    {"logspace.out", Typed<Logspace>},
});

}  // namespace

}  // namespace verbatim::numerics::general
