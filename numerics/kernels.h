// Every kernel that training needs, on one device. The processor's and a GPU's give the same bits,
// so code that is written on this interface serves both.
#ifndef VERBATIM_NUMERICS_KERNELS_H_
#define VERBATIM_NUMERICS_KERNELS_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "numerics/attention.h"
#include "numerics/bags.h"
#include "numerics/batch_norm.h"
#include "numerics/buffer.h"
#include "numerics/convolution.h"
#include "numerics/layer_norm.h"
#include "numerics/likelihood.h"
#include "numerics/lstm.h"
#include "numerics/mapping.h"
#include "numerics/matrix.h"
#include "numerics/pooling.h"
#include "numerics/random.h"
#include "numerics/routines.h"
#include "numerics/strided_copy.h"

namespace verbatim::numerics {

// Floats lie in the device's memory. Indices, such as a bag's rows or a loss's targets, lie on the
// host, where they have been checked; only max pooling keeps its own on the device.
//
// A call may return before its work is done, but the work is done in the order of the calls. A
// method without a comment is as the function of its name in the headers above.
class Kernels {
 public:
  virtual ~Kernels() = default;

  virtual bool on_host() const = 0;
  virtual FloatBuffer Allocate(int64_t count) = 0;
  // The host's memory is free again, or filled, when these return.
  virtual void Upload(const void* host, void* own, size_t bytes) = 0;
  virtual void Download(const void* own, void* host, size_t bytes) = 0;
  virtual void Wait() = 0;

  virtual void Zero(std::span<float> values) = 0;
  virtual void CopyStrided(std::vector<CopyAxis> axes, const float* from, float* to) = 0;
  void Copy(std::span<const float> from, float* to) {
    CopyStrided({{std::ssize(from), 1, 1}}, from.data(), to);
  }

  virtual void Map(const Mapping& mapping) = 0;
  virtual void MapRows(const RowMapping& mapping) = 0;
  virtual void Multiply(const Product& first, const ProductBatch& batch) = 0;

  // out[i] = Sum(row i of x[rows, terms]) / divisor, rounded once.
  virtual void SumRows(int64_t rows, int64_t terms, const float* x, double divisor, float* out) = 0;
  // For each of `groups` matrices that follow one another.
  virtual void SumColumns(int64_t groups, int64_t rows, int64_t columns, const float* x,
                          float* out) = 0;
  virtual double SumSquares(std::span<const std::span<const float>> arrays) = 0;

  virtual void LayerNorm(const LayerNormOperands& in, const float* bias, float epsilon,
                         float* out) = 0;
  virtual void LayerNormBackward(const LayerNormOperands& in, const float* grad, float* grad_x,
                                 float* grad_weight) = 0;
  virtual void ChannelStatistics(int64_t rows, int64_t channels, const float* x, float* mean,
                                 float* variance) = 0;
  virtual void Normalize(const BatchNorm& norm, const float* residual, float* y) = 0;
  virtual void NormalizeBackward(const BatchNorm& norm, bool own_statistics, const float* grad,
                                 float* grad_x, float* grad_weight, float* grad_bias) = 0;

  virtual void Attend(const Attention& attention, Heads out) = 0;
  virtual void AttendBackward(const Attention& attention, Heads grad, Heads grad_query,
                              Heads grad_key, Heads grad_value) = 0;
  virtual void Recur(const Recurrence& recurrence, const float* inputs) = 0;
  virtual void RecurBackward(const Recurrence& recurrence, const float* grad, float* grad_inputs,
                             float* grad_weight) = 0;

  virtual ConvolutionAlgorithm AlgorithmFor(const Convolution& shape) = 0;
  virtual void MaxPool(int64_t batch, int64_t channels, const Windows& windows, const float* x,
                       float* y, int64_t* chosen) = 0;
  virtual void MaxPoolBackward(int64_t batch, int64_t channels, const Windows& windows,
                               const float* grad, const int64_t* chosen, float* grad_x) = 0;
  virtual void AveragePool(const Averages& averages, const float* x, float* y) = 0;
  virtual void AveragePoolBackward(const Averages& averages, const float* grad, float* grad_x) = 0;

  virtual void SumBags(const Bags& bags, const float* table, float* out) = 0;
  virtual void SumBagsBackward(const Bags& bags, const float* grad, float* grad_table) = 0;
  virtual void GatherRows(const Lookup& lookup, const float* table, float* out) = 0;
  virtual void AddToRows(const Lookup& lookup, int64_t skipped, const float* terms,
                         float* table) = 0;

  // A loss for each row. The backward pass takes a gradient for each, and `out` starts as zeros.
  virtual void NllLoss(const Likelihood& in, const float* log_probabilities, float* losses) = 0;
  virtual void NllLossBackward(const Likelihood& in, const float* grad, float divisor,
                               float* out) = 0;

  virtual void FillUniform(const RandomStream& stream, float low, float high,
                           std::span<float> out) = 0;
  virtual void FillNormal(const RandomStream& stream, double mean, double deviation,
                          std::span<float> out) = 0;
  virtual void FillBernoulli(const RandomStream& stream, double probability,
                             std::span<float> out) = 0;

  // As ParallelRanges, but a device that shares out work by itself gets one range. The optimisers,
  // which are as in Routines, use one thread of a processor and are meant to be called from it.
  virtual void ForRanges(int64_t count, int64_t item_floats,
                         absl::FunctionRef<void(int64_t begin, int64_t end)> range) = 0;
  virtual void Adam(int64_t n, const AdamFactors& factors, const float* grad, float* weight,
                    float* mean, float* square) = 0;
  virtual void Adadelta(int64_t n, const AdadeltaFactors& factors, const float* grad, float* weight,
                        float* square, float* update_square) = 0;
  virtual void Sgd(int64_t n, const SgdFactors& factors, const float* grad, float* weight,
                   float* velocity) = 0;
};

// The processor's, on the threads and the instruction set of runtime.h.
Kernels& HostKernels();

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_KERNELS_H_
