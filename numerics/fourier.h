// The discrete Fourier transform in double: by halving for powers of two, and by Bluestein's
// convolution for other lengths.
#ifndef VERBATIM_NUMERICS_FOURIER_H_
#define VERBATIM_NUMERICS_FOURIER_H_

#include <complex>
#include <cstdint>
#include <span>

namespace verbatim::numerics {

// Transforms each `length` of the values in place, with exp(-2 pi i jk / length) and no scale.
void FourierTransform(int64_t length, std::span<std::complex<double>> values);

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_FOURIER_H_
