// Matrix products.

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

const bool kProductOps = RegisterOpsForAnyDevice({
    {"addmm", Typed<Addmm>},
    {"bmm", Typed<Bmm>},
    {"mm", Typed<Mm>},
});

}  // namespace
}  // namespace verbatim::numerics
