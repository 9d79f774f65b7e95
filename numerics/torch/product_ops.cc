// Matrix products and attention.
#include <cmath>

#include "numerics/torch/layout.h"
#include "numerics/torch/typed_op.h"

namespace verbatim::numerics {
namespace {

// a[..., m, k] b[..., k, n], on the last two dimensions.
Product Describe(const at::Tensor& a, const at::Tensor& b, const at::Tensor& out) {
  return {.m = a.size(-2),
          .n = b.size(-1),
          .k = a.size(-1),
          .a = {Data(a), a.stride(-2), a.stride(-1)},
          .b = {Data(b), b.stride(-2), b.stride(-1)},
          .out = Data(out),
          .out_stride = b.size(-1)};
}

at::Tensor MatrixProduct(const at::Tensor& a, const at::Tensor& b, const float* bias) {
  TORCH_CHECK(a.dim() == 2 && b.dim() == 2 && a.size(1) == b.size(0), "matrices of shapes ",
              a.sizes(), " and ", b.sizes(), " cannot be multiplied");
  at::Tensor out = a.new_empty({a.size(0), b.size(1)});
  Product product = Describe(a, b, out);
  product.bias = bias;
  KernelsFor(out).Multiply(product, {});
  return out;
}

at::Tensor Mm(const Floats& a, const Floats& b) { return MatrixProduct(a, b, nullptr); }

// Equal to mm and then add: LibTorch's linear picks either, by an environment variable.
at::Tensor Addmm(const Floats& given, const Floats& a, const Floats& b, double beta, double alpha) {
  if (beta != 1 || alpha != 1) Refuse("with alpha or beta other than 1");
  const at::Tensor addend = given.contiguous();
  if (addend.dim() == 1 && b.dim() == 2 && addend.size(0) == b.size(1))
    return MatrixProduct(a, b, Data(addend));
  return MatrixProduct(a, b, nullptr).add_(addend);
}

at::Tensor Bmm(const Floats& a, const Floats& b) {
  TORCH_CHECK(a.dim() == 3 && b.dim() == 3 && a.size(0) == b.size(0) && a.size(2) == b.size(1),
              "batches of shapes ", a.sizes(), " and ", b.sizes(), " cannot be multiplied");
  at::Tensor out = a.new_empty({a.size(0), a.size(1), b.size(2)});
  const Product first = Describe(a, b, out);
  KernelsFor(out).Multiply(first, {a.size(0), a.stride(0), b.stride(0), first.m * first.n});
  return out;
}

at::Tensor WithContiguousFeatures(const at::Tensor& tensor) {
  return tensor.stride(-1) == 1 ? tensor : tensor.contiguous();
}

Heads AsHeads(const at::Tensor& t) { return {Data(t), t.stride(0), t.stride(1), t.stride(2)}; }

// Laid out position by position, so that joining the heads afterwards copies nothing.
at::Tensor EmptyHeads(const at::Tensor& like) {
  return like.new_empty({like.size(0), like.size(2), like.size(1), like.size(3)}).transpose(1, 2);
}

// The arguments that the forward and the backward op share.
class AttentionArguments {
 public:
  AttentionArguments(const at::Tensor& query, const at::Tensor& key, const at::Tensor& value,
                     double dropout, bool causal, Given mask, std::optional<double> scale)
      : query_(WithContiguousFeatures(query)),
        key_(WithContiguousFeatures(key)),
        value_(WithContiguousFeatures(value)),
        causal_(causal),
        scale_(scale.value_or(1 / std::sqrt(static_cast<double>(query_.size(-1))))) {
    if (dropout != 0 || mask.given) Refuse("with dropout or a mask");
    if (query_.dim() != 4 || key_.dim() != 4 || key_.sizes() != value_.sizes() ||
        key_.size(0) != query_.size(0) || key_.size(1) != query_.size(1) || key_.size(2) == 0 ||
        key_.size(3) != query_.size(3)) {
      Refuse("with queries, keys and values of unlike shapes");
    }
  }

  Attention Get() const {
    return {.batch = query_.size(0),
            .heads = query_.size(1),
            .queries = query_.size(2),
            .keys = key_.size(2),
            .features = query_.size(3),
            .query = AsHeads(query_),
            .key = AsHeads(key_),
            .value = AsHeads(value_),
            .scale = static_cast<float>(scale_),
            .causal = causal_};
  }

 private:
  at::Tensor query_;
  at::Tensor key_;
  at::Tensor value_;
  bool causal_;
  double scale_;
};

std::array<at::Tensor, 2> FusedAttention(const Floats& query, const Floats& key,
                                         const Floats& value, double dropout, bool causal,
                                         Given mask, std::optional<double> scale) {
  const AttentionArguments arguments(query, key, value, dropout, causal, mask, scale);
  const at::Tensor out = EmptyHeads(query);
  KernelsFor(out).Attend(arguments.Get(), AsHeads(out));
  // The second result is only for the stock backward kernel.
  return {out, out.new_empty({0})};
}

std::array<at::Tensor, 3> FusedAttentionBackward(const Floats& given, const Floats& query,
                                                 const Floats& key, const Floats& value,
                                                 Unused /*out*/, Unused /*logsumexp*/,
                                                 double dropout, bool causal, Given mask,
                                                 std::optional<double> scale) {
  const AttentionArguments arguments(query, key, value, dropout, causal, mask, scale);
  const at::Tensor grad = WithContiguousFeatures(given);
  std::array grads = {EmptyHeads(query), EmptyHeads(key), EmptyHeads(value)};
  KernelsFor(grad).AttendBackward(arguments.Get(), AsHeads(grad), AsHeads(grads[0]),
                                  AsHeads(grads[1]), AsHeads(grads[2]));
  return grads;
}

const bool kProductOps = RegisterOpsForAnyDevice({
    {"_scaled_dot_product_flash_attention_for_cpu", Typed<FusedAttention>},
    {"_scaled_dot_product_flash_attention_for_cpu_backward", Typed<FusedAttentionBackward>},
    {"addmm", Typed<Addmm>},
    {"bmm", Typed<Bmm>},
    {"mm", Typed<Mm>},
});

}  // namespace
}  // namespace verbatim::numerics
