#include "numerics/fourier.h"

#include <bit>
#include <complex>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "numerics/elementary.h"
#include "numerics/parallel.h"

namespace verbatim::numerics {
namespace {

using Complex = std::complex<double>;

// The library's product may call out for its special cases.
Complex Times(Complex a, Complex b) {
  return {(a.real() * b.real()) - (a.imag() * b.imag()),
          (a.real() * b.imag()) + (a.imag() * b.real())};
}

// exp(-pi i halves / of)
Complex Root(int64_t halves, int64_t of) {
  const double angle = static_cast<double>(halves) / static_cast<double>(of);
  return {CosPi(angle), -SinPi(angle)};
}

void ByHalving(std::span<const Complex> roots, std::span<Complex> x) {
  const size_t n = x.size();
  for (size_t i = 1, reversed = 0; i < n; ++i) {
    size_t bit = n / 2;
    for (; (reversed & bit) != 0; bit /= 2) reversed ^= bit;
    reversed ^= bit;
    if (i < reversed) std::swap(x[i], x[reversed]);
  }
  for (size_t half = 1; half < n; half *= 2) {
    for (size_t first = 0; first < n; first += 2 * half) {
      for (size_t k = 0, step = n / (2 * half); k < half; ++k) {
        const Complex turned = Times(x[first + half + k], roots[k * step]);
        x[first + half + k] = x[first + k] - turned;
        x[first + k] += turned;
      }
    }
  }
}

}  // namespace

void FourierTransform(int64_t length, std::span<Complex> values) {
  if (values.empty()) return;
  const bool direct = std::has_single_bit<uint64_t>(length);
  const int64_t padded =
      direct ? length : static_cast<int64_t>(std::bit_ceil<uint64_t>(2 * length));
  std::vector<Complex> roots(padded / 2);
  for (int64_t k = 0; k < padded / 2; ++k) roots[k] = Root(2 * k, padded);
  std::vector<Complex> chirp(direct ? 0 : length);
  std::vector<Complex> filter(direct ? 0 : padded);
  for (int64_t k = 0; k < std::ssize(chirp); ++k) {
    chirp[k] = Root(k * k % (2 * length), length);
    filter[k] = filter[(padded - k) % padded] = std::conj(chirp[k]) / static_cast<double>(padded);
  }
  ByHalving(roots, filter);
  ParallelRanges(std::ssize(values) / length, 32 * padded, [&](int64_t begin, int64_t end) {
    std::vector<Complex> work;
    for (int64_t row = begin; row < end; ++row) {
      const std::span<Complex> x = values.subspan(row * length, length);
      if (direct) {
        ByHalving(roots, x);
        continue;
      }
      work.assign(padded, 0);
      for (int64_t k = 0; k < length; ++k) work[k] = Times(x[k], chirp[k]);
      ByHalving(roots, work);
      for (int64_t k = 0; k < padded; ++k) work[k] = std::conj(Times(work[k], filter[k]));
      ByHalving(roots, work);
      for (int64_t k = 0; k < length; ++k) x[k] = Times(std::conj(work[k]), chirp[k]);
    }
  });
}

}  // namespace verbatim::numerics
