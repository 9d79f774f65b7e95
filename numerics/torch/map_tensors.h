#ifndef VERBATIM_NUMERICS_TORCH_MAP_TENSORS_H_
#define VERBATIM_NUMERICS_TORCH_MAP_TENSORS_H_

#include <ATen/core/ivalue.h>

#include <cstddef>
#include <utility>

namespace verbatim::numerics {

// Puts `change` of each tensor in its place, in lists too.
template <typename Change>
void MapTensors(c10::IValue& value, const Change& change) {
  if (value.isTensor()) {
    if (value.toTensor().defined()) value = change(value.toTensor());
  } else if (value.isTensorList() || value.isOptionalTensorList()) {
    const c10::impl::GenericList list = value.toList().copy();
    for (size_t i = 0; i < list.size(); ++i) {
      c10::IValue item = list.get(i);
      MapTensors(item, change);
      list.set(i, std::move(item));
    }
    value = list;
  }
}

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_TORCH_MAP_TENSORS_H_
