// The GPU's kernels, compiled for the host.
#include "numerics/cuda/testing/shim.h"

// NOLINTBEGIN(bugprone-suspicious-include)
#include "numerics/cuda/kernels/attention.cu"
#include "numerics/cuda/kernels/columns.cu"
#include "numerics/cuda/kernels/convolution.cu"
#include "numerics/cuda/kernels/elementwise.cu"
#include "numerics/cuda/kernels/exact.cu"
#include "numerics/cuda/kernels/pooling.cu"
#include "numerics/cuda/kernels/product.cu"
#include "numerics/cuda/kernels/rows.cu"
// NOLINTEND(bugprone-suspicious-include)
