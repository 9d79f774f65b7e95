// The ops' files, compiled as one. Each alone would spend most of its time on LibTorch's headers.
// So the names in their unnamed namespaces must not clash.

// NOLINTBEGIN(bugprone-suspicious-include)
#include "numerics/torch/attention_ops.cc"
#include "numerics/torch/bag_ops.cc"
#include "numerics/torch/batch_norm_ops.cc"
#include "numerics/torch/convolution_ops.cc"
#include "numerics/torch/copy_ops.cc"
#include "numerics/torch/defined_ops.cc"
#include "numerics/torch/exact_ops.cc"
#include "numerics/torch/function_ops.cc"
#include "numerics/torch/fused_batch_norm.cc"
#include "numerics/torch/fused_linear.cc"
#include "numerics/torch/index_ops.cc"
#include "numerics/torch/layer_ops.cc"
#include "numerics/torch/logits_gradient.cc"
#include "numerics/torch/loss_ops.cc"
#include "numerics/torch/pooling_ops.cc"
#include "numerics/torch/product_ops.cc"
#include "numerics/torch/random_ops.cc"
#include "numerics/torch/recurrences.cc"
#include "numerics/torch/sum_ops.cc"
#include "numerics/torch/update_ops.cc"
// NOLINTEND(bugprone-suspicious-include)
