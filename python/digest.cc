#include "python/digest.h"

#include <ATen/ops/view_as_real.h>

#include <algorithm>
#include <boost/hash2/sha2.hpp>
#include <cstdint>
#include <functional>
#include <limits>
#include <nlohmann/json.hpp>
#include <string_view>
#include <vector>

#include "numerics/torch/op_call.h"

namespace verbatim::python {
namespace {

std::string_view TypeName(at::ScalarType type) {
  static const auto* const kNames = new std::map<at::ScalarType, std::string_view>{
      {at::kDouble, "F64"},    {at::kFloat, "F32"},       {at::kHalf, "F16"},
      {at::kBFloat16, "BF16"}, {at::kLong, "I64"},        {at::kInt, "I32"},
      {at::kShort, "I16"},     {at::kChar, "I8"},         {at::kUInt64, "U64"},
      {at::kUInt32, "U32"},    {at::kUInt16, "U16"},      {at::kByte, "U8"},
      {at::kBool, "BOOL"},     {at::kComplexFloat, "C64"}};
  return kNames->contains(type) ? kNames->at(type) : c10::toString(type);
}

}  // namespace

bool HasValues(const at::Tensor& tensor) {
  return tensor.defined() && !tensor.is_meta() && !tensor.is_nested() && !tensor.is_quantized() &&
         (tensor.has_storage() || tensor.layout() != at::kStrided) &&
         !tensor.key_set().has_any(c10::python_ks | c10::functorch_transforms_ks);
}

at::Tensor Canonical(const at::Tensor& tensor) {
  const numerics::KernelScope scope;
  at::Tensor values = tensor.to_dense().cpu().resolve_conj().resolve_neg().contiguous();
  if (values._is_zerotensor()) return values.new_zeros(values.sizes());
  const auto parts = [&] { return values.is_complex() ? at::view_as_real(values) : values; };
  if (!parts().is_floating_point() || parts().element_size() == 1 ||
      !parts().isnan().any().item<bool>())
    return values;
  values = values.clone();
  parts().masked_fill_(parts().isnan(), std::numeric_limits<double>::quiet_NaN());
  return values;
}

std::string Digest(const std::map<std::string, at::Tensor>& tensors,
                   const std::map<std::string, std::string>& metadata) {
  std::vector<std::pair<std::string, at::Tensor>> order(tensors.begin(), tensors.end());
  std::ranges::stable_sort(order, std::greater<>(),
                           [](const auto& entry) { return entry.second.element_size(); });
  std::string header = "{";
  if (!metadata.empty()) header += R"("__metadata__":)" + nlohmann::json(metadata).dump();
  int64_t offset = 0;
  for (const auto& [name, tensor] : order) {
    TORCH_CHECK_VALUE(
        HasValues(tensor), "cannot digest ", name,
        ": give an ordinary tensor, not a meta, nested or quantized one or a subclass");
    const int64_t end = offset + (tensor.numel() * tensor.element_size());
    const nlohmann::ordered_json entry = {{"dtype", TypeName(tensor.scalar_type())},
                                          {"shape", tensor.sizes().vec()},
                                          {"data_offsets", {offset, end}}};
    header += (header.size() > 1 ? "," : "") + nlohmann::json(name).dump() + ":" + entry.dump();
    offset = end;
  }
  header += "}";
  header.resize((header.size() + 7) / 8 * 8, ' ');

  boost::hash2::sha2_256 hash;
  const uint64_t length = header.size();
  hash.update(&length, sizeof(length));
  hash.update(header.data(), header.size());
  for (const auto& [name, tensor] : order) {
    const at::Tensor values = Canonical(tensor);
    hash.update(values.const_data_ptr(), values.nbytes());
  }
  return to_string(hash.result());
}

}  // namespace verbatim::python
