// The scope's own files, compiled as one for the reason that all_ops.cc gives.

// NOLINTBEGIN(bugprone-suspicious-include)
#include "numerics/torch/dispatch.cc"
#include "numerics/torch/op_call.cc"
#include "numerics/torch/op_table.cc"
#include "numerics/torch/placement.cc"
#include "numerics/torch/portable_scope.cc"
// NOLINTEND(bugprone-suspicious-include)
