#include "numerics/cuda/convolutions.h"

#include "numerics/cuda/columns.h"
#include "numerics/cuda/gpu.h"
#include "numerics/cuda/products.h"
#include "numerics/divide_up.h"

namespace verbatim::numerics::cuda {
namespace {

// As numerics/slabs.h, but `fill` writes all slabs at once.
template <typename Fill>
void SumSlabs(int64_t slabs, int64_t size, Fill fill, float* out) {
  if (slabs == 1) return fill(out);
  const auto parts = AllocateArray<float>(slabs * size);
  fill(parts.get());
  SumColumns(1, slabs, size, parts.get(), out);
}

namespace depthwise {

void Forward(const Convolution& shape, const float* x, const float* weight, const float* bias,
             float* y) {
  ConvolutionPass pass = OverOutputs(shape, x, y);
  pass.other = weight;
  pass.bias = bias;
  Launch(kDepthwise, pass.threads, pass);
}

void InputGradient(const Convolution& shape, const float* grad, const float* weight,
                   float* grad_x) {
  ConvolutionPass pass = OverInputs(shape, grad, grad_x);
  pass.other = weight;
  Launch(kDepthwiseInputGradient, pass.threads, pass);
}

void WeightGradient(const Convolution& shape, const float* grad, const float* x,
                    float* grad_weight) {
  const int64_t size = shape.in_channels * shape.windows.Taps();
  const int64_t bands = DivideUp(shape.windows.OutputPixels(), kBandPixels);
  const auto by_band = AllocateArray<float>(shape.batch * bands * size);
  const auto by_image = AllocateArray<float>(shape.batch * size);
  ConvolutionPass pass = OverOutputs(shape, x, by_band.get());
  pass.other = grad;
  pass.threads = shape.batch * bands * size;
  Launch(kDepthwiseBands, pass.threads, pass);
  SumColumns(shape.batch, bands, size, by_band.get(), by_image.get());
  SumColumns(1, shape.batch, size, by_image.get(), grad_weight);
}

}  // namespace depthwise

namespace patches {

int64_t Pixels(const Convolution& shape) { return shape.batch * shape.windows.OutputPixels(); }
int64_t Length(const Convolution& shape) { return shape.windows.Taps() * shape.in_channels; }

// A matrix, which may be the array that it was made from.
struct Matrix {
  MatrixView view;
  GpuArray<float> own = {nullptr, FreeOnGpu};
};

// [pixel, tap and channel]
Matrix PatchesOf(const Convolution& shape, const float* x) {
  Matrix patches = {{x, Length(shape), 1}};
  if (IsPointwise(shape.windows)) return patches;
  patches.own = AllocateArray<float>(Pixels(shape) * Length(shape));
  patches.view.data = patches.own.get();
  const ConvolutionPass pass = OverOutputs(shape, x, patches.own.get());
  Launch(kGatherPatches, pass.threads, pass);
  return patches;
}

// [out, tap and channel]
Matrix FiltersOf(const Convolution& shape, const float* weight) {
  const int64_t taps = shape.windows.Taps();
  const int64_t length = Length(shape);
  Matrix filters = {{weight, length, 1}};
  if (taps == 1) return filters;
  filters.own = AllocateArray<float>(shape.out_channels * length);
  filters.view.data = filters.own.get();
  cuda::CopyStrided({{shape.out_channels, length, length},
                     {shape.in_channels, taps, 1},
                     {taps, 1, shape.in_channels}},
                    weight, filters.own.get());
  return filters;
}

void Forward(const Convolution& shape, const float* x, const float* weight, const float* bias,
             float* y) {
  const Matrix patches = PatchesOf(shape, x);
  const Matrix filters = FiltersOf(shape, weight);
  cuda::Multiply({Pixels(shape), shape.out_channels, Length(shape), patches.view,
                  filters.view.Transposed(), y, shape.out_channels, bias});
}

void InputGradient(const Convolution& shape, const float* grad, const float* weight,
                   float* grad_x) {
  const bool pointwise = IsPointwise(shape.windows);
  const auto patches = AllocateArray<float>(pointwise ? 0 : Pixels(shape) * Length(shape));
  const Matrix filters = FiltersOf(shape, weight);
  cuda::Multiply({Pixels(shape),
                  Length(shape),
                  shape.out_channels,
                  {grad, shape.out_channels, 1},
                  filters.view,
                  pointwise ? grad_x : patches.get(),
                  Length(shape)});
  if (pointwise) return;
  const ConvolutionPass pass = OverInputs(shape, patches.get(), grad_x);
  Launch(kAddPatches, pass.threads, pass);
}

void WeightGradient(const Convolution& shape, const float* grad, const float* x,
                    float* grad_weight) {
  const int64_t out = shape.out_channels;
  const int64_t taps = shape.windows.Taps();
  const int64_t length = Length(shape);
  const int64_t slabs = SlabsOfChunks(DivideUp(Pixels(shape), kChunkPixels));
  const Matrix patches = PatchesOf(shape, x);
  const auto by_tap = AllocateArray<float>(taps == 1 ? 0 : out * length);
  SumSlabs(
      slabs, out * length,
      [&](float* parts) {
        MultiplyInSlabs({out, length, Pixels(shape), {grad, 1, out}, patches.view, parts, length},
                        {}, kChunkPixels, slabs, out * length);
      },
      taps == 1 ? grad_weight : by_tap.get());
  if (taps == 1) return;
  cuda::CopyStrided(
      {{out, length, length}, {shape.in_channels, 1, taps}, {taps, shape.in_channels, 1}},
      by_tap.get(), grad_weight);
}

}  // namespace patches

namespace winograd {

int64_t TilesOf(const Convolution& shape) {
  return shape.batch * DivideUp(shape.windows.rows.inputs, 4) *
         DivideUp(shape.windows.columns.inputs, 4);
}

void Transform(const Kernel<WinogradImages>& kernel, const Convolution& shape, int64_t channels,
               const float* in, const float* bias, float* out) {
  Launch(kernel, TilesOf(shape) * channels,
         {shape.windows.rows.inputs, shape.windows.columns.inputs, channels, TilesOf(shape), in,
          bias, out});
}

GpuArray<float> PlanesOf(const Kernel<WinogradImages>& kernel, const Convolution& shape,
                         int64_t channels, const float* images) {
  auto planes = AllocateArray<float>(kWinogradPoints * TilesOf(shape) * channels);
  Transform(kernel, shape, channels, images, nullptr, planes.get());
  return planes;
}

// The input's gradient is a convolution of the output's with turned filters.
void Convolve(const Convolution& shape, bool backward, const float* in, const float* weight,
              const float* bias, float* out) {
  const int64_t tiles = TilesOf(shape);
  const int64_t inputs = backward ? shape.out_channels : shape.in_channels;
  const int64_t outputs = backward ? shape.in_channels : shape.out_channels;
  const auto filters = AllocateArray<float>(kWinogradPoints * inputs * outputs);
  Launch(kTransformFilters, inputs * outputs,
         {1, inputs * outputs, backward, weight, filters.get()});
  const GpuArray<float> planes = PlanesOf(kTransformInputs, shape, inputs, in);
  const auto products = AllocateArray<float>(kWinogradPoints * tiles * outputs);
  const MatrixView by_output = {filters.get(), shape.in_channels, 1};
  cuda::Multiply({tiles,
                  outputs,
                  inputs,
                  {planes.get(), inputs, 1},
                  backward ? by_output : by_output.Transposed(),
                  products.get(),
                  outputs},
                 {kWinogradPoints, tiles * inputs, inputs * outputs, tiles * outputs});
  Transform(kTransformOutputs, shape, outputs, products.get(), bias, out);
}

void Forward(const Convolution& shape, const float* x, const float* weight, const float* bias,
             float* y) {
  Convolve(shape, /*backward=*/false, x, weight, bias, y);
}

void InputGradient(const Convolution& shape, const float* grad, const float* weight,
                   float* grad_x) {
  Convolve(shape, /*backward=*/true, grad, weight, nullptr, grad_x);
}

void WeightGradient(const Convolution& shape, const float* grad, const float* x,
                    float* grad_weight) {
  const int64_t tiles = TilesOf(shape);
  const int64_t in = shape.in_channels;
  const int64_t out = shape.out_channels;
  const int64_t slabs = DivideUp(tiles, kSlabTiles);
  const GpuArray<float> inputs = PlanesOf(kTransformInputs, shape, in, x);
  const GpuArray<float> grads = PlanesOf(kTransformGradients, shape, out, grad);
  const auto products = AllocateArray<float>(slabs * kWinogradPoints * out * in);
  MultiplyInSlabs(
      {out, in, tiles, {grads.get(), 1, out}, {inputs.get(), in, 1}, products.get(), in},
      {kWinogradPoints, tiles * out, tiles * in, out * in}, kSlabTiles, slabs,
      kWinogradPoints * out * in);
  SumSlabs(
      slabs, 9 * out * in,
      [&](float* parts) {
        Launch(kTransformFiltersBack, slabs * out * in,
               {slabs, out * in, false, products.get(), parts});
      },
      grad_weight);
}

}  // namespace winograd
}  // namespace

ConvolutionAlgorithm GpuAlgorithmFor(const Convolution& shape) {
  if (shape.depthwise) {
    return {depthwise::Forward, depthwise::InputGradient, depthwise::WeightGradient};
  }
  if (TakesWinograd(shape)) {
    return {winograd::Forward, winograd::InputGradient, winograd::WeightGradient};
  }
  return {patches::Forward, patches::InputGradient, patches::WeightGradient};
}

ConvolutionPass OverInputs(const Convolution& shape, const float* in, float* out) {
  const Windows& windows = shape.windows;
  return {shape,
          windows.rows.Outputs(),
          windows.columns.Outputs(),
          shape.batch * windows.InputPixels() * shape.in_channels,
          in,
          nullptr,
          nullptr,
          out};
}

ConvolutionPass OverOutputs(const Convolution& shape, const float* in, float* out) {
  ConvolutionPass pass = OverInputs(shape, in, out);
  pass.threads = shape.batch * shape.windows.OutputPixels() * shape.in_channels;
  return pass;
}

}  // namespace verbatim::numerics::cuda
