// What each Formula of mapping.h computes. It follows formulas.inc.

// Below this, log(1 + x) and exp(x) - 1 are x.
constexpr double kTiny = 0x1p-26;

VERBATIM_INLINE double PowerOf(double base, double exponent) {
  if (exponent != std::floor(exponent) || std::abs(exponent) > 0x1p31) {
    return Exp(exponent * Log(base));
  }
  return Power(exponent < 0 ? 1 / base : base, static_cast<uint64_t>(std::abs(exponent)));
}

template <typename Body>
VERBATIM_INLINE void InDouble(const Mapping& m, Body body) {
  ForEachValue(m.n, [&](int64_t i) { m.out[i] = static_cast<float>(body(double{m.a[i]}, i)); });
}

// `power` is exp(-|x|).
VERBATIM_INLINE double CrossEntropyOf(const Mapping& m, int64_t i, double power) {
  const double x = m.a[i];
  const double curved = Log(1 + power);
  const double loss = (x * ((x > 0 ? 1.0 : 0.0) - m.b[i])) + curved;
  return m.c == nullptr ? loss : loss + ((m.c[i] - 1.0) * m.b[i] * (curved - (x > 0 ? 0 : x)));
}

// In two passes on a processor with vectors, for the reason that WithGaussian gives.
template <int64_t kStretch = kWidth == 1 ? 0 : 256>
VERBATIM_INLINE void CrossEntropies(const Mapping& m) {
  if constexpr (kStretch == 0) {
    InDouble(m, [&](double x, int64_t i) { return CrossEntropyOf(m, i, Exp(-std::abs(x))); });
  } else {
    std::array<double, kStretch> powers;
    for (int64_t first = 0; first < m.n; first += kStretch) {
      const int64_t count = std::min(kStretch, m.n - first);
      for (int64_t i = 0; i < count; ++i) powers[i] = Exp(-std::abs(double{m.a[first + i]}));
      for (int64_t i = 0; i < count; ++i) {
        m.out[first + i] = static_cast<float>(CrossEntropyOf(m, first + i, powers[i]));
      }
    }
  }
}

VERBATIM_INLINE void MapInDouble(const Mapping& m) {
  switch (m.formula) {
    case Formula::kLog:
      return InDouble(m, [](double x, int64_t) { return Log(x); });
    case Formula::kLogOnePlus:
      return InDouble(m, [](double x, int64_t) { return std::abs(x) < kTiny ? x : Log(1 + x); });
    case Formula::kExpLessOne:
      return InDouble(m, [](double x, int64_t) { return std::abs(x) < kTiny ? x : Exp(x) - 1; });
    case Formula::kSine:
      return InDouble(m, [](double x, int64_t) { return SinPi(x * std::numbers::inv_pi); });
    case Formula::kCosine:
      return InDouble(m, [](double x, int64_t) { return CosPi(x * std::numbers::inv_pi); });
    case Formula::kPower:
      return InDouble(m, [&](double x, int64_t) { return PowerOf(x, m.p); });
    case Formula::kInverseDeviation:
      return InDouble(m, [&](double x, int64_t) { return 1 / std::sqrt(x + m.p); });
    case Formula::kRunningMean:
      return InDouble(m,
                      [&](double x, int64_t i) { return ((1 - m.p) * x) + (m.p * m.q * m.b[i]); });
    default:
      return CrossEntropies(m);
  }
}

template <typename Value>
VERBATIM_INLINE void MapValues(const Mapping& m, Value value) {
  ForEach(m.n, [value, out = m.out](auto at) { at.Store(value(at), out); });
}

VERBATIM_INLINE void MapInFloat(const Mapping& m) {
  const auto p = static_cast<float>(m.p);
  const Bounds bounds = {p, static_cast<float>(m.q)};
  switch (m.formula) {
    case Formula::kAdd:
      return AddArrays(m.n, m.a, m.b, m.out);
    case Formula::kSubtract:
      return SubtractArrays(m.n, m.a, m.b, m.out);
    case Formula::kTimes:
      return MultiplyArrays(m.n, m.a, m.b, m.out);
    case Formula::kScale:
      return Scale(m.n, p, m.a, m.out);
    case Formula::kDivide:
      return Divide(m.n, p, m.a, m.out);
    case Formula::kAddScaled:
      return AddScaled(m.n, p, m.a, m.out);
    case Formula::kShift:
      return MapValues(m, [=](auto at) { return Add(at.Load(m.a), Splat(p)); });
    case Formula::kPlusScaled:
      return MapValues(m, [=](auto at) { return Add(at.Load(m.a), Mul(at.Load(m.b), Splat(p))); });
    case Formula::kPlusProduct:
      return MapValues(m, [=](auto at) {
        return Add(at.Load(m.a), Mul(Mul(at.Load(m.b), Splat(p)), at.Load(m.c)));
      });
    case Formula::kPlusQuotient:
      return MapValues(m, [=](auto at) {
        return Add(at.Load(m.a), Div(Mul(at.Load(m.b), Splat(p)), at.Load(m.c)));
      });
    case Formula::kPlusStep:
      return MapValues(m, [=](auto at) {
        return Add(at.Load(m.c), Mul(Sub(at.Load(m.b), at.Load(m.a)), Splat(p)));
      });
    case Formula::kChange:
      return ForEachValue(m.n,
                          [&](int64_t i) { m.out[i] = m.a[i] == m.b[i] ? 0 : m.a[i] - m.b[i]; });
    case Formula::kClamp:
      return Clamp(m.n, bounds, m.a, m.out);
    case Formula::kRelu:
      return Relu(m.n, m.a, m.out);
    case Formula::kRoot:
      return Apply<RootOf>(m.n, m.a, m.out);
    case Formula::kExp:
      return Apply<ExpOf>(m.n, m.a, m.out);
    case Formula::kTanh:
      return Apply<TanhOf>(m.n, m.a, m.out);
    case Formula::kSilu:
      return Apply<SiluOf>(m.n, m.a, m.out);
    case Formula::kSigmoid:
      return Apply<SigmoidOf>(m.n, m.a, m.out);
    case Formula::kGelu:
      return Gelu(m.n, m.a, m.out);
    case Formula::kClampBackward:
      return ClampBackward(m.n, bounds, m.a, m.b, m.out);
    case Formula::kReluBackward:
      return ReluBackward(m.n, m.a, m.b, m.out);
    case Formula::kSiluBackward:
      return SiluBackward(m.n, m.a, m.b, m.out);
    case Formula::kSigmoidBackward:
      return SigmoidBackward(m.n, m.a, m.b, m.out);
    default:
      return GeluBackward(m.n, m.a, m.b, m.out);
  }
}

VERBATIM_INLINE void Map(const Mapping& m) {
  IsInDouble(m.formula) ? MapInDouble(m) : MapInFloat(m);
}
