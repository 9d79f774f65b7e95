// A batch norm's two passes over tensors, which serve the ATen ops and the fused ones.
#ifndef VERBATIM_NUMERICS_TORCH_BATCH_NORM_OPS_H_
#define VERBATIM_NUMERICS_TORCH_BATCH_NORM_OPS_H_

#include <ATen/core/Tensor.h>

#include <array>
#include <cstdint>

#include "numerics/batch_norm.h"
#include "numerics/torch/fused_batch_norm.h"

namespace verbatim::numerics {

// What both passes need of each channel, contiguous.
struct NormChannels {
  at::Tensor weight;
  at::Tensor bias;
  at::Tensor mean;
  at::Tensor inverse_deviation;
};

// `pixels` is contiguous, and has each channel's values in runs of `plane`.
BatchNorm DescribeBatchNorm(const at::Tensor& pixels, const NormChannels& c, Bounds bounds,
                            int64_t plane);

// Also fills `channels`. `residual` may be undefined.
at::Tensor BatchNormForward(const at::Tensor& x, const BatchNormArguments& in,
                            const at::Tensor& residual, Bounds bounds, NormChannels& channels);

// Of x, the weight and the bias. If `grad` is spent, the first takes its memory.
std::array<at::Tensor, 3> BatchNormGradients(const at::Tensor& grad, const at::Tensor& x,
                                             const NormChannels& channels, bool training,
                                             Bounds bounds, bool spent = false);

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_TORCH_BATCH_NORM_OPS_H_
