#ifndef VERBATIM_NUMERICS_TORCH_INDICES_H_
#define VERBATIM_NUMERICS_TORCH_INDICES_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <span>
#include <vector>

namespace verbatim::numerics {

// Indices on the host, each checked to lie below a bound.
class CheckedIndices {
 public:
  CheckedIndices(const at::Tensor& tensor, int64_t bound) {
    TORCH_CHECK(tensor.scalar_type() == at::kLong || tensor.scalar_type() == at::kInt,
                "indices must be integers");
    if (tensor.is_cpu() && tensor.dim() == 1 && tensor.scalar_type() == at::kLong) {
      // Such as a batch's column.
      const auto column = tensor.accessor<int64_t, 1>();
      values_.resize(column.size(0));
      for (int64_t i = 0; i < column.size(0); ++i) values_[i] = column[i];
    } else {
      const at::Tensor whole = tensor.to(at::kCPU, at::kLong).contiguous();
      values_.assign(whole.data_ptr<int64_t>(), whole.data_ptr<int64_t>() + whole.numel());
    }
    for (const int64_t index : values_) {
      TORCH_CHECK(index >= 0 && index < bound, "index ", index, " is not one of the ", bound,
                  " rows");
    }
  }

  int64_t size() const { return std::ssize(values_); }
  std::span<const int64_t> values() const { return values_; }

 private:
  std::vector<int64_t> values_;
};

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_TORCH_INDICES_H_
