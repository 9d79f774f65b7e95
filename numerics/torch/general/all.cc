// The general ops' files, compiled as one for the reason that ../all_ops.cc gives.

// NOLINTBEGIN(bugprone-suspicious-include)
#include "numerics/torch/general/arithmetic.cc"
#include "numerics/torch/general/bags.cc"
#include "numerics/torch/general/convolutions.cc"
#include "numerics/torch/general/functions.cc"
#include "numerics/torch/general/layers.cc"
#include "numerics/torch/general/linear_algebra.cc"
#include "numerics/torch/general/losses.cc"
#include "numerics/torch/general/optimizers.cc"
#include "numerics/torch/general/products.cc"
#include "numerics/torch/general/random.cc"
#include "numerics/torch/general/ranges.cc"
#include "numerics/torch/general/reductions.cc"
#include "numerics/torch/general/resampling.cc"
#include "numerics/torch/general/spectra.cc"
#include "numerics/torch/general/tools.cc"
// NOLINTEND(bugprone-suspicious-include)
