// The functions of probability and statistics, in double and by the rules of functions.h.
#ifndef VERBATIM_NUMERICS_SPECIAL_FUNCTIONS_H_
#define VERBATIM_NUMERICS_SPECIAL_FUNCTIONS_H_

namespace verbatim::numerics::math {

double Erf(double x);
double Erfc(double x);
// exp(x^2) erfc(x)
double Erfcx(double x);
double ErfInverse(double y);
// The logarithm of the standard normal distribution function, and that function's inverse.
double LogNormalCdf(double x);
double NormalQuantile(double p);

// log |Gamma(x)| and its derivatives.
double LogGamma(double x);
double Digamma(double x);
double Polygamma(double order, double x);
// Hurwitz's: the sum of (q + k)^-s over k from 0. NaN for q below -2^20.
double Zeta(double s, double q);
// The regularised incomplete functions. NaN if 100,000 terms do not suffice.
double LowerGamma(double a, double x);
double UpperGamma(double a, double x);
double IncompleteBeta(double a, double b, double x);

// exp(-|x|) times the modified Bessel function of the first kind, of order 0 or 1.
double ScaledBesselI(int order, double x);

}  // namespace verbatim::numerics::math

#endif  // VERBATIM_NUMERICS_SPECIAL_FUNCTIONS_H_
