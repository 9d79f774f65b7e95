// Fourier transforms, and the arithmetic that their complex results need, on the two parts.
#include <cmath>
#include <complex>
#include <cstdint>

#include "numerics/fourier.h"
#include "numerics/torch/general/tools.h"

namespace verbatim::numerics::general {
namespace {

// Transforms a complex tensor along these dimensions, in complex128 on the host.
Tensor Transformed(In x, at::IntArrayRef dims, bool forward) {
  Tensor z = x.to(at::kCPU, at::kComplexDouble);
  if (!forward) z = z.conj_physical();
  for (const int64_t dim : dims) {
    const Tensor rows = z.transpose(dim, -1).clone(at::MemoryFormat::Contiguous);
    FourierTransform(rows.size(-1), {static_cast<std::complex<double>*>(rows.data_ptr()),
                                     static_cast<size_t>(rows.numel())});
    z = rows.transpose(dim, -1);
  }
  return forward ? z : z.conj_physical();
}

// `normalization` is 0 for none, 1 for the root of the length, and 2 for the length.
double Divisor(In signal, const Ints& dims, int64_t normalization) {
  double length = 1;
  for (const int64_t dim : dims) length *= static_cast<double>(signal.size(dim));
  return normalization == 0 ? 1 : normalization == 1 ? std::sqrt(length) : length;
}

Tensor ComplexToComplex(In x, const Ints& dims, int64_t normalization, bool forward) {
  const Tensor z = Transformed(x, dims, forward) / Divisor(x, dims, normalization);
  return z.to(x.device(), c10::toComplexType(x.scalar_type())).contiguous();
}

Tensor RealToComplex(In x, const Ints& dims, int64_t normalization, bool one_sided) {
  const Tensor z = ComplexToComplex(x, dims, normalization, true);
  return one_sided ? z.narrow(dims.back(), 0, (x.size(dims.back()) / 2) + 1).contiguous() : z;
}

Tensor ComplexToReal(In x, const Ints& dims, int64_t normalization, int64_t length) {
  const int64_t last = dims.back();
  const Tensor half = Transformed(x.narrow(last, 0, (length / 2) + 1),
                                  at::IntArrayRef(dims).slice(0, dims.size() - 1), false);
  const Tensor whole =
      at::cat({half, half.narrow(last, 1, (length - 1) / 2).flip(last).conj_physical()}, last);
  const Tensor signal =
      at::real(Transformed(whole, last, false)) / Divisor(whole, dims, normalization);
  return signal.to(x.device(), c10::toRealValueType(x.scalar_type())).contiguous();
}

struct Parts {
  explicit Parts(In z) : re(at::real(z)), im(at::imag(z)) {}
  // In the type of an op on both.
  Parts(In z, In other) : Parts(z.to(CommonType({z, other})).resolve_conj()) {}

  Tensor re;
  Tensor im;
};

Tensor Plus(In x, In y, Number alpha) {
  const Parts a(x, y);
  const Parts b(alpha.equal(1) ? y : y.to(CommonType({x, y})) * alpha, x);
  return at::complex(a.re + b.re, a.im + b.im);
}

Tensor Times(In x, In y) {
  const Parts a(x, y);
  const Parts b(y, x);
  if (!y.is_complex()) return at::complex(a.re * b.re, a.im * b.re);
  return at::complex((a.re * b.re) - (a.im * b.im), (a.re * b.im) + (a.im * b.re));
}

Tensor Quotient(In x, In y) {
  const Parts a(x, y);
  const Parts b(y, x);
  if (!y.is_complex()) return at::complex(a.re / b.re, a.im / b.re);
  const Tensor length = b.re.hypot(b.im);
  return x * at::complex(b.re / length, -b.im / length) / length;
}

Tensor Polar(In length, In angle) {
  return at::complex(length * angle.cos(), length * angle.sin());
}

template <bool kMean>
Tensor Total(In z, const Ints& dims, bool keep_dims, Dtype dtype) {
  const at::ScalarType type = dtype.value_or(z.scalar_type());
  if (!c10::isComplexType(type)) Refuse("");
  const Parts parts(z.to(type));
  const auto total = [&](In x) { return kMean ? x.mean(dims, keep_dims) : x.sum(dims, keep_dims); };
  return at::complex(total(parts.re), total(parts.im));
}

const bool kSpectra = RegisterComplexOps({
    {"_fft_c2c", Typed<ComplexToComplex>},
    {"_fft_c2r", Typed<ComplexToReal>},
    {"_fft_r2c", Typed<RealToComplex>},
    Op("abs", [](In z) { return at::real(z).hypot(at::imag(z)); }),
    {"add.*", Typed<Plus>},
    Op("angle", [](In z) { return at::imag(z).atan2(at::real(z)); }),
    {"div.Scalar", Typed<Quotient>},
    {"div.Tensor", Typed<Quotient>},
    Op("exp", [](In z) { return Polar(at::real(z).exp(), at::imag(z)); }),
    Op("mean", [](In z, Dtype dtype) { return Total<true>(z, {}, false, dtype); }),
    {"mean.dim", Typed<Total<true>>},
    {"mul.*", Typed<Times>},
    Op("neg", [](In z) { return at::complex(-at::real(z), -at::imag(z)); }),
    {"polar", Typed<Polar>},
    Op("sgn", [](In z) { return (z / z.abs()).masked_fill(z == 0, 0); }),
    Op("sub.*", [](In x, In y, Number alpha) { return Plus(x, y, -alpha); }),
    Op("sum", [](In z, Dtype dtype) { return Total<false>(z, {}, false, dtype); }),
    {"sum.dim_IntList", Typed<Total<false>>},
});

}  // namespace

}  // namespace verbatim::numerics::general
