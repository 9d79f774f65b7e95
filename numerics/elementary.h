// Elementary functions of host scalars. The C library's pick their code by processor; these use
// only IEEE additions, products and quotients in a fixed order, and are good to a few ulps.
#ifndef VERBATIM_NUMERICS_ELEMENTARY_H_
#define VERBATIM_NUMERICS_ELEMENTARY_H_

#include <cstdint>

namespace verbatim::numerics {

double Exp(double x);
double Log(double x);
// sin(pi x) and cos(pi x).
double SinPi(double x);
double CosPi(double x);
// By repeated squaring.
double Power(double base, uint64_t exponent);

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_ELEMENTARY_H_
