// Pooling over images [batch, row, column, channel].
#ifndef VERBATIM_NUMERICS_POOLING_H_
#define VERBATIM_NUMERICS_POOLING_H_

#include <cstdint>
#include <vector>

#include "numerics/window.h"

namespace verbatim::numerics {

// `chosen` gets each maximum's pixel within its image: the first of equals, or the last NaN.
void MaxPool(int64_t batch, int64_t channels, const Windows& windows, const float* x, float* y,
             int64_t* chosen);
// Gradients that meet in one input are added in the order of their outputs.
void MaxPoolBackward(int64_t batch, int64_t channels, const Windows& windows, const float* grad,
                     const int64_t* chosen, float* grad_x);

// Along one dimension, the inputs that an output averages, and the count by which it divides.
struct Stretch {
  int64_t begin;
  int64_t end;
  int64_t count;
};

constexpr float ShareOf(const Stretch& rows, const Stretch& columns) {
  return 1 / static_cast<float>(rows.count * columns.count);
}

struct Averages {
  int64_t batch;
  int64_t height;
  int64_t width;
  int64_t channels;
  std::vector<Stretch> rows;
  std::vector<Stretch> columns;
};

// Each is one FMA chain from zero, of inputs times the reciprocal of the count, pixel by pixel.
void AveragePool(const Averages& averages, const float* x, float* y);
void AveragePoolBackward(const Averages& averages, const float* grad, float* grad_x);

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_POOLING_H_
