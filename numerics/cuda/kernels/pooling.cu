// Pooling. Going back, each input's thread collects what the processor's loops scatter.
#include "numerics/cuda/kernels/pixel.h"

namespace verbatim::numerics::cuda {

VERBATIM_KERNEL(PoolLargest) {
  const ConvolutionPass& pass = a.images;
  if (ThreadInGrid() >= pass.threads) return;
  const Pixel own = OwnOutput(pass);
  float largest = 0;
  int64_t chosen = -1;
  pass.shape.windows.ForEachTap(own.y, own.x, [&](int64_t /*tap*/, int64_t input) {
    const float value = pass.in[InputAt(pass, own, input)];
    if (chosen >= 0 && !(value > largest) && !std::isnan(value)) return;
    largest = value;
    chosen = input;
  });
  pass.out[ThreadInGrid()] = largest;
  a.chosen[ThreadInGrid()] = chosen;
}

VERBATIM_KERNEL(PoolLargestBackward) {
  const ConvolutionPass& pass = a.images;
  if (ThreadInGrid() >= pass.threads) return;
  const Pixel own = OwnInput(pass);
  const int64_t pixel = (own.y * pass.shape.windows.columns.inputs) + own.x;
  float sum = 0;
  ForEachReader(pass, own, [&](int64_t /*tap*/, int64_t output) {
    const int64_t at = (output * pass.shape.in_channels) + own.channel;
    if (a.chosen[at] == pixel) sum = Add(sum, pass.in[at]);
  });
  pass.out[ThreadInGrid()] = sum;
}

VERBATIM_KERNEL(PoolAverages) {
  const ConvolutionPass& pass = a.images;
  if (ThreadInGrid() >= pass.threads) return;
  const Pixel own = OwnOutput(pass);
  const Stretch rows = a.rows[own.y];
  const Stretch columns = a.columns[own.x];
  float chain = 0;
  for (int64_t y = rows.begin; y < rows.end; ++y) {
    for (int64_t x = columns.begin; x < columns.end; ++x) {
      const int64_t input = InputAt(pass, own, (y * pass.shape.windows.columns.inputs) + x);
      alone::AddScaled(1, ShareOf(rows, columns), pass.in + input, &chain);
    }
  }
  pass.out[ThreadInGrid()] = chain;
}

VERBATIM_KERNEL(PoolAveragesBackward) {
  const ConvolutionPass& pass = a.images;
  if (ThreadInGrid() >= pass.threads) return;
  const Pixel own = OwnInput(pass);
  float chain = 0;
  for (int64_t y = 0; y < pass.height; ++y) {
    if (own.y < a.rows[y].begin || own.y >= a.rows[y].end) continue;
    for (int64_t x = 0; x < pass.width; ++x) {
      if (own.x < a.columns[x].begin || own.x >= a.columns[x].end) continue;
      const int64_t output = (((own.image * pass.height) + y) * pass.width) + x;
      alone::AddScaled(1, ShareOf(a.rows[y], a.columns[x]),
                       pass.in + (output * pass.shape.in_channels) + own.channel, &chain);
    }
  }
  pass.out[ThreadInGrid()] = chain;
}

}  // namespace verbatim::numerics::cuda
