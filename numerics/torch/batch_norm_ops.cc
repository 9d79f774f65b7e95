#include "numerics/torch/batch_norm_ops.h"

#include <array>
#include <cstdint>
#include <vector>

#include "numerics/torch/layout.h"
#include "numerics/torch/typed_op.h"

namespace verbatim::numerics {
namespace {

at::Tensor ContiguousBeside(const at::Tensor& t, const at::Tensor& other) {
  return t.device() == other.device() ? Contiguous(t) : Contiguous(t).to(other.device());
}

at::Tensor PerChannel(const at::Tensor& given, const at::Tensor& x, float otherwise) {
  if (!given.defined()) return x.new_full({x.size(1)}, otherwise);
  TORCH_CHECK(given.numel() == x.size(1), "a batch norm of ", given.numel(),
              " channels does not fit an input of ", x.sizes());
  return ContiguousBeside(given, x);
}

void MoveTowards(const at::Tensor& running, const at::Tensor& latest, double factor,
                 double momentum) {
  if (!running.defined()) return;
  const at::Tensor values = ContiguousBeside(running, latest);
  KernelsFor(latest).Map({Formula::kRunningMean, values.numel(), Data(values), Data(values),
                          Data(latest), nullptr, momentum, factor});
  if (!values.is_same(running)) running.copy_(values);
}

// Tensors of x's shape as the kernels read them. The processor's also read PyTorch's default
// layout.
class NormLayout {
 public:
  explicit NormLayout(const at::Tensor& x) : x_(x) {
    const int64_t pixels = x.numel() / x.size(0) / x.size(1);
    if (x.is_cpu() && x.is_contiguous() && x.stride(1) > 1 && pixels >= 32) plane_ = pixels;
  }

  int64_t plane() const { return plane_; }
  at::Tensor Enter(const at::Tensor& t) const {
    return plane_ > 1 ? Contiguous(t) : ChannelsLast(t);
  }
  at::Tensor Leave(const at::Tensor& t) const { return plane_ > 1 ? t : ChannelsFirst(t, x_); }

  BatchNorm Describe(const at::Tensor& pixels, const NormChannels& c, Bounds bounds) const {
    return DescribeBatchNorm(pixels, c, bounds, plane_);
  }

 private:
  at::Tensor x_;
  int64_t plane_ = 1;
};

std::array<at::Tensor, 3> NativeBatchNorm(const Floats& x, const OptionalFloats& weight,
                                          const OptionalFloats& bias,
                                          const OptionalFloats& running_mean,
                                          const OptionalFloats& running_variance, bool training,
                                          double momentum, double epsilon) {
  NormChannels channels;
  const at::Tensor y = BatchNormForward(
      x, {weight, bias, running_mean, running_variance, training, momentum, epsilon}, {},
      kUnbounded, channels);
  return {y, channels.mean, channels.inverse_deviation};
}

std::array<at::Tensor, 3> NativeBatchNormBackward(
    const Floats& grad, const Floats& x, const OptionalFloats& weight, Unused /*running_mean*/,
    Unused /*running_variance*/, const Floats& mean, const Floats& inverse_deviation, bool training,
    Unused /*epsilon*/, const std::vector<bool>& wanted) {
  const NormChannels channels = {PerChannel(weight, x, 1), PerChannel({}, x, 0),
                                 PerChannel(mean, x, 0), PerChannel(inverse_deviation, x, 1)};
  const auto grads = BatchNormGradients(grad, x, channels, training, kUnbounded);
  return {grads[0], wanted[1] ? grads[1] : at::Tensor(), wanted[2] ? grads[2] : at::Tensor()};
}

const bool kBatchNormOps = RegisterOpsForAnyDevice({
    {"native_batch_norm", Typed<NativeBatchNorm>},
    {"native_batch_norm_backward", Typed<NativeBatchNormBackward>},
});

}  // namespace

BatchNorm DescribeBatchNorm(const at::Tensor& pixels, const NormChannels& c, Bounds bounds,
                            int64_t plane) {
  const int64_t channels = c.mean.numel();
  return {pixels.numel() / channels,
          channels,
          Data(pixels),
          Data(c.mean),
          Data(c.inverse_deviation),
          Data(c.weight),
          Data(c.bias),
          bounds,
          plane};
}

at::Tensor BatchNormForward(const at::Tensor& x, const BatchNormArguments& in,
                            const at::Tensor& residual, Bounds bounds, NormChannels& channels) {
  TORCH_CHECK(x.dim() >= 2 && x.numel() > 0, "a batch norm cannot take an input of ", x.sizes());
  const NormLayout layout(x);
  const at::Tensor pixels = layout.Enter(x);
  const int64_t rows = x.numel() / x.size(1);
  channels.weight = PerChannel(in.weight, x, 1);
  channels.bias = PerChannel(in.bias, x, 0);
  channels.mean = PerChannel(in.running_mean, x, 0);
  at::Tensor variance = PerChannel(in.running_variance, x, 1);
  if (in.training) {
    TORCH_CHECK(rows > 1,
                "a batch norm needs more than one value of each channel; raise training.batch_size "
                "or lower training.shards");
    channels.mean = EmptyFloats(x.size(1), x);
    variance = EmptyFloats(x.size(1), x);
    if (x.is_cpu()) {
      ChannelStatistics(rows, x.size(1), Data(pixels), Data(channels.mean), Data(variance),
                        layout.plane());
    } else {
      KernelsFor(x).ChannelStatistics(rows, x.size(1), Data(pixels), Data(channels.mean),
                                      Data(variance));
    }
    MoveTowards(in.running_mean, channels.mean, 1, in.momentum);
    MoveTowards(in.running_variance, variance,
                static_cast<double>(rows) / static_cast<double>(rows - 1), in.momentum);
  } else {
    channels.mean = channels.mean.clone();  // The backward pass needs it as it is now.
  }
  channels.inverse_deviation = MapElements(Formula::kInverseDeviation, variance, in.epsilon);
  const at::Tensor y = EmptyFloats(pixels.sizes(), x);
  KernelsFor(x).Normalize(layout.Describe(pixels, channels, bounds),
                          residual.defined() ? Data(layout.Enter(residual)) : nullptr, Data(y));
  return layout.Leave(y);
}

std::array<at::Tensor, 3> BatchNormGradients(const at::Tensor& grad, const at::Tensor& x,
                                             const NormChannels& channels, bool training,
                                             Bounds bounds, bool spent) {
  const NormLayout layout(x);
  const at::Tensor pixels = layout.Enter(x);
  const at::Tensor grad_y = layout.Enter(grad);
  const at::Tensor grad_x = spent ? grad_y : EmptyFloats(pixels.sizes(), x);
  const at::Tensor grad_weight = EmptyFloats(x.size(1), x);
  const at::Tensor grad_bias = EmptyFloats(x.size(1), x);
  KernelsFor(x).NormalizeBackward(layout.Describe(pixels, channels, bounds), training, Data(grad_y),
                                  Data(grad_x), Data(grad_weight), Data(grad_bias));
  return {layout.Leave(grad_x), grad_weight, grad_bias};
}

}  // namespace verbatim::numerics
