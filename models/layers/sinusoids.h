#ifndef VERBATIM_MODELS_LAYERS_SINUSOIDS_H_
#define VERBATIM_MODELS_LAYERS_SINUSOIDS_H_

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>

#include <cstdint>
#include <numbers>

#include "numerics/elementary.h"

namespace verbatim {

// [2, position, i]: the cosines, then the sines, of position times 10000^(-i / frequencies).
inline at::Tensor Sinusoids(int64_t positions, int64_t frequencies) {
  at::Tensor table = at::empty({2, positions, frequencies}, at::kFloat);
  auto values = table.accessor<float, 3>();
  for (int64_t i = 0; i < frequencies; ++i) {
    const double share = static_cast<double>(i) / static_cast<double>(frequencies);
    const double half_turns = numerics::Exp(-share * numerics::Log(10000)) * std::numbers::inv_pi;
    for (int64_t position = 0; position < positions; ++position) {
      const double angle = half_turns * static_cast<double>(position);
      values[0][position][i] = static_cast<float>(numerics::CosPi(angle));
      values[1][position][i] = static_cast<float>(numerics::SinPi(angle));
    }
  }
  return table;
}

}  // namespace verbatim

#endif  // VERBATIM_MODELS_LAYERS_SINUSOIDS_H_
