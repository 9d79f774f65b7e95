// Matrix products and attention.
#include <cmath>
#include <cstdint>

#include "numerics/torch/layout.h"
#include "numerics/torch/op_call.h"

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

void Mm(OpCall& call) { call.Return({MatrixProduct(call.Floats(0), call.Floats(1), nullptr)}); }

// Equal to mm and then add: LibTorch's linear picks either, by an environment variable.
void Addmm(OpCall& call) {
  if (call.Number(3) != 1 || call.Number(4) != 1) call.Refuse("with alpha or beta other than 1");
  const at::Tensor addend = call.Floats(0).contiguous();
  const at::Tensor& b = call.Floats(2);
  if (addend.dim() == 1 && b.dim() == 2 && addend.size(0) == b.size(1)) {
    call.Return({MatrixProduct(call.Floats(1), b, Data(addend))});
  } else {
    call.Return({MatrixProduct(call.Floats(1), b, nullptr).add_(addend)});
  }
}

void Bmm(OpCall& call) {
  const at::Tensor& a = call.Floats(0);
  const at::Tensor& b = call.Floats(1);
  TORCH_CHECK(a.dim() == 3 && b.dim() == 3 && a.size(0) == b.size(0) && a.size(2) == b.size(1),
              "batches of shapes ", a.sizes(), " and ", b.sizes(), " cannot be multiplied");
  const at::Tensor out = a.new_empty({a.size(0), a.size(1), b.size(2)});
  const Product first = Describe(a, b, out);
  KernelsFor(out).Multiply(first, {a.size(0), a.stride(0), b.stride(0), first.m * first.n});
  call.Return({out});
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
  // Query, key and value start at `tensors`; dropout_p, is_causal, attn_mask and scale at
  // `options`.
  AttentionArguments(const OpCall& call, int tensors, int options)
      : query_(WithContiguousFeatures(call.Floats(tensors))),
        key_(WithContiguousFeatures(call.Floats(tensors + 1))),
        value_(WithContiguousFeatures(call.Floats(tensors + 2))),
        causal_(call.Bool(options + 1)),
        scale_(call.Has(options + 3) ? call.Number(options + 3)
                                     : 1 / std::sqrt(static_cast<double>(query_.size(-1)))) {
    if (call.Number(options) != 0 || call.Has(options + 2)) call.Refuse("with dropout or a mask");
    if (query_.dim() != 4 || key_.dim() != 4 || key_.sizes() != value_.sizes() ||
        key_.size(0) != query_.size(0) || key_.size(1) != query_.size(1) || key_.size(2) == 0 ||
        key_.size(3) != query_.size(3)) {
      call.Refuse("with queries, keys and values of unlike shapes");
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

void FusedAttention(OpCall& call) {
  const AttentionArguments arguments(call, 0, 3);
  const at::Tensor out = EmptyHeads(call.Tensor(0));
  KernelsFor(out).Attend(arguments.Get(), AsHeads(out));
  // The second result is only for the stock backward kernel.
  call.Return({out, out.new_empty({0})});
}

void FusedAttentionBackward(OpCall& call) {
  const AttentionArguments arguments(call, 1, 6);
  const at::Tensor grad = WithContiguousFeatures(call.Floats(0));
  const at::Tensor grad_query = EmptyHeads(call.Tensor(1));
  const at::Tensor grad_key = EmptyHeads(call.Tensor(2));
  const at::Tensor grad_value = EmptyHeads(call.Tensor(3));
  KernelsFor(grad).AttendBackward(arguments.Get(), AsHeads(grad), AsHeads(grad_query),
                                  AsHeads(grad_key), AsHeads(grad_value));
  call.Return({grad_query, grad_key, grad_value});
}

const bool kRegistered = RegisterOpsForAnyDevice({
    {"_scaled_dot_product_flash_attention_for_cpu", FusedAttention},
    {"_scaled_dot_product_flash_attention_for_cpu_backward", FusedAttentionBackward},
    {"addmm", Addmm},
    {"bmm", Bmm},
    {"mm", Mm},
});

}  // namespace
}  // namespace verbatim::numerics
