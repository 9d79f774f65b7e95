// The functions of elementary.h, for elementary.cc and for a GPU.

// ln 2 in two parts. The first has 32 significant bits, so its product with an exponent is exact.
constexpr double kLn2High = 0x1.62e42feep-1;
constexpr double kLn2Low = 0x1.a39ef35793c76p-33;
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// sin(pi x + quarter_turns pi / 2), by Taylor series around the nearest multiple of 1/2.
VERBATIM_INLINE double ShiftedSinPi(double x, int quarter_turns) {
  if (!std::isfinite(x)) return kNan;
  const double turn = std::copysign(x - (2 * std::trunc(x / 2)), x);  // Exactly fmod(x, 2).
  const double halves = std::floor((2 * turn) + 0.5);
  const double angle = (turn - (halves / 2)) * std::numbers::pi;
  const int quadrant = (static_cast<int>(halves) + quarter_turns + 8) % 4;
  const bool is_sine = quadrant % 2 == 0;
  double series = 1;
  for (int n = is_sine ? 19 : 18; n > 1; n -= 2) {
    series = 1 - (series * (angle * angle) / (n * (n - 1)));
  }
  const double value = is_sine ? angle * series : series;
  return quadrant < 2 ? value : 0 - value;
}

VERBATIM_INLINE double Exp(double x) {
  if (std::isnan(x)) return x;
  if (x > 710) return kInfinity;
  if (x < -746) return 0;
  const double twos = std::floor((x * std::numbers::log2e) + 0.5);
  const double rest = (x - (twos * kLn2High)) - (twos * kLn2Low);
  double series = 1;
  VERBATIM_UNROLL(14)
  for (int n = 14; n > 0; --n) series = 1 + (series * rest / n);
  return std::ldexp(series, static_cast<int>(twos));
}

VERBATIM_INLINE double Log(double x) {
  if (x == 0) return -kInfinity;
  if (!(x > 0)) return kNan;
  if (x == kInfinity) return x;
  int twos = 0;
  double mantissa = std::frexp(x, &twos);
  if (mantissa < std::numbers::sqrt2 / 2) {
    mantissa *= 2;
    --twos;
  }
  // ln m = 2 artanh s = 2 (s + s^3/3 + s^5/5 + ...)
  const double s = (mantissa - 1) / (mantissa + 1);
  double series = 0;
  VERBATIM_UNROLL(11)
  for (int n = 23; n > 1; n -= 2) series = (series + (1.0 / n)) * (s * s);
  return (twos * kLn2High) + ((2 * s) + ((2 * s * series) + (twos * kLn2Low)));
}

VERBATIM_INLINE double SinPi(double x) { return ShiftedSinPi(x, 0); }

VERBATIM_INLINE double CosPi(double x) { return ShiftedSinPi(x, 1); }

VERBATIM_INLINE double Power(double base, uint64_t exponent) {
  double result = 1;
  for (; exponent != 0; exponent /= 2) {
    if (exponent % 2 == 1) result *= base;
    base *= base;
  }
  return result;
}
