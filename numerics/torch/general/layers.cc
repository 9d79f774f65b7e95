// Softmax, norms and attention, and the fused layers that PyTorch uses in evaluation.
#include <cmath>
#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "absl/functional/function_ref.h"
#include "numerics/torch/general/tools.h"

namespace verbatim::numerics::general {
namespace {

Tensor BelowLargest(In x, int64_t dim) {
  return x.numel() == 0 ? x : x - x.amax(dim, /*keepdim=*/true);
}

Tensor Softmax(In x, int64_t dim) {
  const Tensor powers = BelowLargest(x, dim).exp();
  return powers / powers.sum(dim, /*keepdim=*/true);
}

Tensor LogSoftmax(In x, int64_t dim) {
  const Tensor shifted = BelowLargest(x, dim);
  return shifted - shifted.exp().sum(dim, /*keepdim=*/true).log();
}

Tensor Affine(In x, In weight, In bias) {
  const Tensor scaled = weight.defined() ? x * weight : x;
  return bias.defined() ? scaled + bias : scaled;
}

// The gradient of x, given that of its normalised values.
Tensor NormalizedBackward(In grad, In normalized, In inverse_deviation, const Ints& dims) {
  return (grad - grad.mean(dims, true) - (normalized * (grad * normalized).mean(dims, true))) *
         inverse_deviation;
}

Ints LastDims(int64_t count) {
  Ints dims;
  for (int64_t dim = -count; dim < 0; ++dim) dims.push_back(dim);
  return dims;
}

Results<3> LayerNorm(In x, const Ints& shape, In weight, In bias, double epsilon) {
  const Ints dims = LastDims(std::ssize(shape));
  TORCH_CHECK(x.dim() >= std::ssize(shape) &&
                  x.sizes().slice(x.dim() - shape.size()) == at::IntArrayRef(shape),
              "layer norm over ", at::IntArrayRef(shape), " does not fit an input of ", x.sizes());
  const Tensor mean = x.mean(dims, /*keepdim=*/true);
  const Tensor inverse =
      (at::var(x, dims, /*correction=*/at::Scalar(0), /*keepdim=*/true) + epsilon).rsqrt();
  return {Affine((x - mean) * inverse, weight, bias).contiguous(), mean, inverse};
}

Results<3> LayerNormBackward(In grad, In x, const Ints& shape, In mean, In inverse, In weight,
                             In bias) {
  const Tensor normalized = (x - mean) * inverse;
  return {
      NormalizedBackward(Affine(grad, weight, {}), normalized, inverse, LastDims(std::ssize(shape)))
          .contiguous(),
      weight.defined() ? (grad * normalized).sum_to_size(shape) : Tensor(),
      bias.defined() ? grad.sum_to_size(shape) : Tensor()};
}

// [channel, all its values]
Tensor ByChannel(In x) { return x.transpose(0, 1).flatten(1); }
Tensor FromChannels(In rows, In x) {
  return rows.reshape(x.transpose(0, 1).sizes()).transpose(0, 1).contiguous();
}
Tensor Column(In values) { return values.defined() ? values.view({-1, 1}) : values; }

// As with the float32 kernel, the last two results are the statistics that were used.
Results<3> BatchNorm(In x, In weight, In bias, In running_mean, In running_variance, bool training,
                     double momentum, double epsilon) {
  const Tensor rows = ByChannel(x);
  const Tensor mean = training ? rows.mean(1) : running_mean.clone();
  const Tensor variance = training ? rows.var(1, /*unbiased=*/false) : running_variance;
  if (training && running_mean.defined()) running_mean.lerp_(mean, momentum);
  if (training && running_variance.defined())
    running_variance.lerp_(rows.var(1, /*unbiased=*/true), momentum);
  const Tensor inverse = (variance + epsilon).rsqrt();
  return {FromChannels(
              Affine((rows - Column(mean)) * Column(inverse), Column(weight), Column(bias)), x),
          mean, inverse};
}

Results<3> BatchNormBackward(In given, In x, In weight, Unused /*running_mean*/,
                             Unused /*running_variance*/, In mean, In inverse, bool training,
                             Unused /*epsilon*/, const std::vector<bool>& wanted) {
  const Tensor grad = ByChannel(given);
  const Tensor normalized = (ByChannel(x) - Column(mean)) * Column(inverse);
  const Tensor weighted = Affine(grad, Column(weight), {});
  return {FromChannels(training ? NormalizedBackward(weighted, normalized, Column(inverse), {1})
                                : weighted * Column(inverse),
                       x),
          wanted[1] ? (grad * normalized).sum(1) : Tensor(), wanted[2] ? grad.sum(1) : Tensor()};
}

auto SameBatchNorm(In x, In weight, In bias, In mean, In variance, bool training, double momentum,
                   double epsilon) {
  return at::native_batch_norm(x, weight, bias, mean, variance, training, momentum, epsilon);
}

auto BatchNormWithoutStatistics(In x, In weight, In bias, bool training, double momentum,
                                double epsilon) {
  return SameBatchNorm(x, weight, bias, {}, {}, training, momentum, epsilon);
}

auto BatchNormWithUpdate(In x, In weight, In bias, In mean, In variance, double momentum,
                         double epsilon) {
  return std::tuple_cat(SameBatchNorm(x, weight, bias, mean, variance, true, momentum, epsilon),
                        std::tuple(x.new_empty({0}, at::kByte)));
}

auto SameBatchNormBackward(In grad, In x, In weight, In running_mean, In running_variance, In mean,
                           In inverse, bool training, double epsilon,
                           const std::vector<bool>& wanted) {
  return at::native_batch_norm_backward(grad, x, weight, running_mean, running_variance, mean,
                                        inverse, training, epsilon,
                                        {wanted[0], wanted[1], wanted[2]});
}

Results<2> WeightNorm(In v, In g, int64_t dim) {
  const Tensor norms = at::norm_except_dim(v, 2, dim);
  return {v * (g / norms), norms};
}

Results<2> WeightNormBackward(In grad, In v, In g, In norms) {
  const Tensor along = (grad * v).sum_to_size(norms.sizes()) / norms;
  return {(grad - (v * (along / norms))) * (g / norms), along.view(g.sizes())};
}

Tensor UnfusedAttention(In query, In key, In value, In mask, bool causal,
                        std::optional<double> scale) {
  return std::get<0>(at::_scaled_dot_product_attention_math(
      query, key, value, mask.defined() ? std::optional(mask) : std::nullopt, 0, causal, {}, scale,
      /*enable_gqa=*/true));
}

Results<2> Attention(In query, In key, In value, double dropout, bool causal, In mask,
                     std::optional<double> scale) {
  if (dropout != 0) Refuse("with dropout in float64");
  return {UnfusedAttention(query, key, value, mask, causal, scale), query.new_empty({0})};
}

Results<3> AttentionBackward(In grad, In query, In key, In value, Unused /*out*/,
                             Unused /*logsumexp*/, Unused /*dropout*/, bool causal, In mask,
                             std::optional<double> scale) {
  const auto grads = Gradients(grad, {query, key, value, mask}, 3, [&](List in) {
    return UnfusedAttention(in[0], in[1], in[2], in[3], causal, scale);
  });
  return {grads[0], grads[1], grads[2]};
}

// A mask hides what is not zero. Of type 1 it is [batch, key].
Results<2> MultiHeadAttention(In query, In key, In value, int64_t width, int64_t heads,
                              In in_weight, In in_bias, In out_weight, In out_bias, In mask,
                              bool need_weights, bool average, std::optional<int64_t> mask_type) {
  const auto project = [&](In x, int64_t part) {
    return at::linear(x, in_weight.narrow(0, part * width, width),
                      in_bias.narrow(0, part * width, width))
        .unflatten(-1, {heads, width / heads})
        .transpose(1, 2);
  };
  Tensor scores = (project(query, 0) / std::sqrt(width / heads)).matmul(project(key, 1).mT());
  if (mask.defined())
    scores.masked_fill_((mask_type == 1 ? mask.unsqueeze(1).unsqueeze(1) : mask) != 0, -INFINITY);
  const Tensor weights = scores.softmax(-1);
  return {at::linear(weights.matmul(project(value, 2)).transpose(1, 2).flatten(2), out_weight,
                     out_bias),
          !need_weights ? Tensor()
          : average     ? weights.mean(1)
                        : weights};
}

Tensor EncoderLayer(In input, int64_t width, int64_t heads, In in_weight, In in_bias, In out_weight,
                    In out_bias, bool gelu, bool norm_first, double epsilon, In norm_weight_1,
                    In norm_bias_1, In norm_weight_2, In norm_bias_2, In weight_1, In bias_1,
                    In weight_2, In bias_2, In mask, std::optional<int64_t> mask_type) {
  const auto residual = [&](In x, In weight, In bias, absl::FunctionRef<Tensor(In)> block) {
    const auto norm = [&](In y) { return at::layer_norm(y, width, weight, bias, epsilon); };
    return norm_first ? x + block(norm(x)) : norm(x + block(x));
  };
  const Tensor attended = residual(input, norm_weight_1, norm_bias_1, [&](In x) {
    return MultiHeadAttention(x, x, x, width, heads, in_weight, in_bias, out_weight, out_bias, mask,
                              false, false, mask_type)[0];
  });
  return residual(attended, norm_weight_2, norm_bias_2, [&](In x) {
    const Tensor hidden = at::linear(x, weight_1, bias_1);
    return at::linear(gelu ? at::gelu(hidden) : hidden.relu(), weight_2, bias_2);
  });
}

// nn.TransformerEncoder asks whether it may turn to nested tensors, which are not portable.
void KeepPadded(OpCall& call) { call.ReturnBool(false); }

const bool kLayers = RegisterGeneralOps({
    {"_batch_norm_with_update", Typed<BatchNormWithUpdate>},
    {"_log_softmax", Typed<LogSoftmax>},
    Op("_log_softmax_backward_data",
       [](In grad, In y, int64_t dim) { return grad - (y.exp() * grad.sum(dim, true)); }),
    {"_native_batch_norm_legit", Typed<SameBatchNorm>},
    {"_native_batch_norm_legit.no_stats", Typed<BatchNormWithoutStatistics>},
    {"_native_multi_head_attention", Typed<MultiHeadAttention>},
    {"_nested_tensor_from_mask_left_aligned", KeepPadded},
    {"_scaled_dot_product_flash_attention_for_cpu", Typed<Attention>},
    {"_scaled_dot_product_flash_attention_for_cpu_backward", Typed<AttentionBackward>},
    {"_softmax", Typed<Softmax>},
    Op("_softmax_backward_data",
       [](In grad, In y, int64_t dim) { return y * (grad - (grad * y).sum(dim, true)); }),
    {"_transformer_encoder_layer_fwd", Typed<EncoderLayer>},
    {"_weight_norm_interface", Typed<WeightNorm>},
    {"_weight_norm_interface_backward", Typed<WeightNormBackward>},
    {"batch_norm_backward", Typed<SameBatchNormBackward>},
    {"native_batch_norm", Typed<BatchNorm>},
    {"native_batch_norm_backward", Typed<BatchNormBackward>},
    {"native_layer_norm", Typed<LayerNorm>},
    {"native_layer_norm_backward", Typed<LayerNormBackward>},
});

}  // namespace

}  // namespace verbatim::numerics::general
