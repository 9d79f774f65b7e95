// The GPU's files, compiled as one, since each would spend most of its time on LibTorch's headers.

// NOLINTBEGIN(bugprone-suspicious-include)
#include "numerics/torch/gpu_device.cc"
#include "numerics/torch/gpu_exact_ops.cc"
// NOLINTEND(bugprone-suspicious-include)
