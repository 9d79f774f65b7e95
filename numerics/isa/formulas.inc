// The formulas of single elements, written once over a value V: a float in scalar.cc and on a GPU,
// and a vector in vector.cc. Each includes this file inside its own namespace, after defining V,
// its IEEE operations, kWidth, and the loops ForEach (over V) and ForEachValue (over indices).

template <typename... Rest>
VERBATIM_INLINE V Polynomial(V x, float constant, Rest... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return Splat(constant);
  } else {
    return MulAdd(Polynomial(x, higher...), x, Splat(constant));
  }
}

// e^x. It is zero below -86, so that no subnormal appears.
VERBATIM_INLINE V ExpOf(V x) {
  const auto vanishes = Lt(x, Splat(-86));
  x = IfThenElse(vanishes, Splat(-86), IfThenElse(Lt(Splat(89), x), Splat(89), x));
  // Adding this rounds to a whole number n and leaves n + 126 in the low bits.
  const V rounder = Splat(0x1.8p23F + 126);
  const V shifted = MulAdd(x, Splat(1.44269502F), rounder);
  const V n = Sub(shifted, rounder);
  const V r = MulAdd(n, Splat(-1.42860677e-6F), MulAdd(n, Splat(-0.693145752F), x));
  // Twice a Chebyshev fit of e^r on |r| <= ln(2) / 2, since 2^128 itself is no float.
  const V twice =
      Polynomial(r, 2, 2, 1, 0.333331556F, 0.0833331122F, 0.0167263467F, 0.00278523518F);
  return IfThenElse(vanishes, Splat(0), Mul(twice, LowBitsAsExponent(shifted)));
}

VERBATIM_INLINE V Gaussian(V x) { return ExpOf(Mul(Mul(x, x), Splat(-0.5F))); }

// The normal distribution function, given Gaussian(x). The tail is the gaussian times a Chebyshev
// fit in t = 1 / (1 + |x| / 4), which keeps its relative accuracy far from zero.
VERBATIM_INLINE V NormalCdf(V x, V gaussian) {
  const V t = Div(Splat(1), MulAdd(Abs(x), Splat(0.25F), Splat(1)));
  const V fit = Polynomial(t, 0.0998270959F, 0.0980230123F, 0.107213929F, 0.0195327867F,
                           0.232943878F, -0.250667036F, 0.335202932F, -0.171673402F, 0.0295968298F);
  const V tail = Mul(Mul(fit, t), gaussian);
  return IfThenElse(Lt(x, Splat(0)), tail, Sub(Splat(1), tail));
}

VERBATIM_INLINE void AddArrays(int64_t n, const float* a, const float* b, float* out) {
  ForEach(n, [&](auto at) { at.Store(Add(at.Load(a), at.Load(b)), out); });
}

VERBATIM_INLINE void SubtractArrays(int64_t n, const float* a, const float* b, float* out) {
  ForEach(n, [&](auto at) { at.Store(Sub(at.Load(a), at.Load(b)), out); });
}

VERBATIM_INLINE void Scale(int64_t n, float factor, const float* x, float* out) {
  ForEach(n, [=](auto at) { at.Store(Mul(at.Load(x), Splat(factor)), out); });
}

VERBATIM_INLINE void Divide(int64_t n, float divisor, const float* x, float* out) {
  ForEach(n, [=](auto at) { at.Store(Div(at.Load(x), Splat(divisor)), out); });
}

VERBATIM_INLINE void AddScaled(int64_t n, float factor, const float* x, float* out) {
  ForEach(n, [=](auto at) { at.Store(MulAdd(at.Load(x), Splat(factor), at.Load(out)), out); });
}

VERBATIM_INLINE void MultiplyArrays(int64_t n, const float* a, const float* b, float* out) {
  ForEach(n, [&](auto at) { at.Store(Mul(at.Load(a), at.Load(b)), out); });
}

// NaN passes through, and -0 becomes 0.
VERBATIM_INLINE void Relu(int64_t n, const float* x, float* out) {
  ForEach(n, [&](auto at) {
    at.Store(IfThenElse(Le(at.Load(x), Splat(0)), Splat(0), at.Load(x)), out);
  });
}

VERBATIM_INLINE void ReluBackward(int64_t n, const float* grad, const float* x, float* out) {
  ForEach(n, [&](auto at) {
    at.Store(IfThenElse(Le(at.Load(x), Splat(0)), Splat(0), at.Load(grad)), out);
  });
}

VERBATIM_INLINE V Clamped(V x, Bounds bounds) {
  const V high = Splat(bounds.high);
  return IfThenElse(Le(x, Splat(bounds.low)), Splat(bounds.low), IfThenElse(Le(high, x), high, x));
}

VERBATIM_INLINE V BehindClamp(V grad, V x, Bounds bounds) {
  const V below_high = IfThenElse(Le(Splat(bounds.high), x), Splat(0), grad);
  return IfThenElse(Le(x, Splat(bounds.low)), Splat(0), below_high);
}

VERBATIM_INLINE void Clamp(int64_t n, Bounds bounds, const float* x, float* out) {
  ForEach(n, [=](auto at) { at.Store(Clamped(at.Load(x), bounds), out); });
}

VERBATIM_INLINE void ClampBackward(int64_t n, Bounds bounds, const float* grad, const float* x,
                                   float* out) {
  ForEach(n, [=](auto at) { at.Store(BehindClamp(at.Load(grad), at.Load(x), bounds), out); });
}

template <V (*kFormula)(V)>
VERBATIM_INLINE void Apply(int64_t n, const float* x, float* out) {
  ForEach(n, [=](auto at) { at.Store(kFormula(at.Load(x)), out); });
}

VERBATIM_INLINE V RootOf(V x) { return Sqrt(x); }

// Near zero, where 1 - e would cancel, it takes Lambert's continued fraction.
VERBATIM_INLINE V TanhOf(V x) {
  const V square = Mul(x, x);
  const V near = Div(Mul(x, Polynomial(square, 945, 105, 1)), Polynomial(square, 945, 420, 15));
  const V e = ExpOf(Mul(Abs(x), Splat(-2)));
  const V far = Div(Sub(Splat(1), e), Add(Splat(1), e));
  return IfThenElse(Lt(square, Splat(0.5F)), near,
                    IfThenElse(Lt(x, Splat(0)), Sub(Splat(0), far), far));
}

VERBATIM_INLINE V SigmoidOf(V x) {
  const V small = ExpOf(Sub(Splat(0), Abs(x)));
  return Div(IfThenElse(Lt(x, Splat(0)), small, Splat(1)), Add(Splat(1), small));
}

VERBATIM_INLINE V SiluOf(V x) { return Mul(x, SigmoidOf(x)); }

VERBATIM_INLINE void SiluBackward(int64_t n, const float* grad, const float* x, float* out) {
  ForEach(n, [=](auto at) {
    const V s = SigmoidOf(at.Load(x));
    at.Store(Mul(Mul(at.Load(grad), s), MulAdd(at.Load(x), Sub(Splat(1), s), Splat(1))), out);
  });
}

VERBATIM_INLINE void SigmoidBackward(int64_t n, const float* grad, const float* y, float* out) {
  ForEach(n, [&](auto at) {
    at.Store(Mul(Mul(at.Load(grad), Sub(Splat(1), at.Load(y))), at.Load(y)), out);
  });
}

// A polynomial is one long chain of dependent steps. Taking the two in separate passes over a short
// stretch lets the processor overlap the chains of neighbouring elements.
template <typename Finish>
VERBATIM_INLINE void WithGaussian(int64_t n, const float* x, Finish finish) {
  if constexpr (kWidth == 1) {
    ForEach(n, [&](auto at) { finish(at, 0, at.Load(x), Gaussian(at.Load(x))); });
  } else {
    std::array<float, 512> gaussian;
    for (int64_t first = 0; first < n; first += std::ssize(gaussian)) {
      const int64_t count = std::min<int64_t>(std::ssize(gaussian), n - first);
      ForEach(count, [&](auto at) { at.Store(Gaussian(at.Load(x + first)), gaussian.data()); });
      ForEach(count,
              [&](auto at) { finish(at, first, at.Load(x + first), at.Load(gaussian.data())); });
    }
  }
}

VERBATIM_INLINE void Gelu(int64_t n, const float* x, float* out) {
  WithGaussian(n, x, [&](auto at, int64_t first, V value, V gaussian) {
    at.Store(Mul(value, NormalCdf(value, gaussian)), out + first);
  });
}

VERBATIM_INLINE void GeluBackward(int64_t n, const float* grad, const float* x, float* out) {
  WithGaussian(n, x, [&](auto at, int64_t first, V value, V gaussian) {
    const V slope = MulAdd(Mul(value, Splat(0.398942292F)), gaussian, NormalCdf(value, gaussian));
    at.Store(Mul(at.Load(grad + first), slope), out + first);
  });
}
