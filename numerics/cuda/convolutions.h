// Convolutions and pooling on the GPU, in the orders of numerics/convolution.h and pooling.h.
#ifndef VERBATIM_NUMERICS_CUDA_CONVOLUTIONS_H_
#define VERBATIM_NUMERICS_CUDA_CONVOLUTIONS_H_

#include "numerics/convolution.h"
#include "numerics/cuda/kernels/arguments.h"

namespace verbatim::numerics::cuda {

ConvolutionAlgorithm GpuAlgorithmFor(const Convolution& shape);

// With a thread for each value of the input, or for each output pixel and input channel.
ConvolutionPass OverInputs(const Convolution& shape, const float* in, float* out);
ConvolutionPass OverOutputs(const Convolution& shape, const float* in, float* out);

}  // namespace verbatim::numerics::cuda

#endif  // VERBATIM_NUMERICS_CUDA_CONVOLUTIONS_H_
