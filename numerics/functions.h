// Elementary functions in double, for every op that has no float32 formula of its own. The C
// library's pick their code by processor and change between versions. These use only operations
// whose result IEEE 754 fixes, in a written order. docs/numerics.md gives their errors.
//
// Infinities, NaN and signed zeros are treated as in C. The few functions of elementary.h are less
// accurate, and stay because released results rest on their bits.
#ifndef VERBATIM_NUMERICS_FUNCTIONS_H_
#define VERBATIM_NUMERICS_FUNCTIONS_H_

namespace verbatim::numerics::math {

double Exp(double x);
double Exp2(double x);
double Expm1(double x);
// exp(sign x^2), without the error of a rounded square.
double ExpOfSquare(double x, double sign);
double Log(double x);
double Log2(double x);
double Log10(double x);
double Log1p(double x);
double Pow(double base, double exponent);
double Hypot(double x, double y);
// log(exp(x) + exp(y))
double LogAddExp(double x, double y);

double Sin(double x);
double Cos(double x);
double Tan(double x);
double Asin(double x);
double Acos(double x);
double Atan(double x);
double Atan2(double y, double x);

double Sinh(double x);
double Cosh(double x);
double Tanh(double x);
double Asinh(double x);
double Acosh(double x);
double Atanh(double x);

}  // namespace verbatim::numerics::math

#endif  // VERBATIM_NUMERICS_FUNCTIONS_H_
