#include "numerics/elementary.h"

#include <cmath>
#include <limits>
#include <numbers>

#include "numerics/inline.h"

namespace verbatim::numerics {
namespace formulas {
#include "numerics/elementary.inc"
}  // namespace formulas

double Exp(double x) { return formulas::Exp(x); }
double Log(double x) { return formulas::Log(x); }
double SinPi(double x) { return formulas::SinPi(x); }
double CosPi(double x) { return formulas::CosPi(x); }
double Power(double base, uint64_t exponent) { return formulas::Power(base, exponent); }

}  // namespace verbatim::numerics
