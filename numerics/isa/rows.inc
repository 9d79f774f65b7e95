// The formulas that sum over a row. They follow formulas.inc, and need two more functions: Fold,
// which gives the 16 lanes, and Halve, which joins lane i with i + 8, then i + 4, i + 2 and i + 1.

// Element i goes to lane i mod 16 by `step(at, lane)`; the lanes are then added by halving.
template <typename Step>
VERBATIM_INLINE float Total(int64_t n, Step step) {
  return Halve(Fold(n, 0, step), [](float a, float b) { return a + b; });
}

// Passes over NaN, which then spoils the whole row through its sum.
VERBATIM_INLINE float Largest(int64_t n, float scale, const float* x) {
  const auto lanes = Fold(n, -std::numeric_limits<float>::infinity(), [&](auto at, V lane) {
    const V value = Mul(at.Load(x), Splat(scale));
    return IfThenElse(Lt(lane, value), value, lane);
  });
  return Halve(lanes, [](float a, float b) { return a < b ? b : a; });
}

VERBATIM_INLINE float Sum(int64_t n, const float* x) {
  return Total(n, [&](auto at, V lane) { return Add(lane, at.Load(x)); });
}

VERBATIM_INLINE float Dot(int64_t n, const float* a, const float* b) {
  return Total(n, [&](auto at, V lane) { return MulAdd(at.Load(a), at.Load(b), lane); });
}

VERBATIM_INLINE void Softmax(int64_t n, float scale, const float* x, float* out) {
  const float largest = Largest(n, scale, x);
  ForEach(n, [&](auto at) {
    at.Store(ExpOf(Sub(Mul(at.Load(x), Splat(scale)), Splat(largest))), out);
  });
  const float inverse = 1 / Sum(n, out);
  ForEach(n, [&](auto at) { at.Store(Mul(at.Load(out), Splat(inverse)), out); });
}

VERBATIM_INLINE void SoftmaxBackward(int64_t n, float scale, const float* grad, const float* y,
                                     float* out) {
  const float dot = Dot(n, grad, y);
  ForEach(n, [&](auto at) {
    at.Store(Mul(Mul(Sub(at.Load(grad), Splat(dot)), at.Load(y)), Splat(scale)), out);
  });
}

VERBATIM_INLINE void LogSoftmax(int64_t n, const float* x, float* out) {
  const float largest = Largest(n, 1, x);
  const float total =
      Total(n, [&](auto at, V lane) { return Add(lane, ExpOf(Sub(at.Load(x), Splat(largest)))); });
  const auto log_total = static_cast<float>(Log(total));
  ForEach(n,
          [&](auto at) { at.Store(Sub(Sub(at.Load(x), Splat(largest)), Splat(log_total)), out); });
}

VERBATIM_INLINE void LogSoftmaxBackward(int64_t n, const float* grad, const float* y, float* out) {
  const float total = Sum(n, grad);
  ForEach(n,
          [&](auto at) { at.Store(MulAdd(ExpOf(at.Load(y)), Splat(-total), at.Load(grad)), out); });
}

VERBATIM_INLINE void MapRow(const RowMapping& m, int64_t row) {
  const int64_t at = row * m.n;
  switch (m.formula) {
    case RowFormula::kSoftmax:
      return Softmax(m.n, m.scale, m.a + at, m.out + at);
    case RowFormula::kSoftmaxBackward:
      return SoftmaxBackward(m.n, m.scale, m.a + at, m.b + at, m.out + at);
    case RowFormula::kLogSoftmax:
      return LogSoftmax(m.n, m.a + at, m.out + at);
    case RowFormula::kLogSoftmaxBackward:
      return LogSoftmaxBackward(m.n, m.a + at, m.b + at, m.out + at);
  }
}

VERBATIM_INLINE V Normalized(V x, Moments moments) {
  return Mul(Sub(x, Splat(moments.mean)), Splat(moments.inverse_deviation));
}

VERBATIM_INLINE Moments LayerNorm(int64_t n, float epsilon, const float* x, const float* weight,
                                  const float* bias, float* out) {
  const auto count = static_cast<float>(n);
  const float mean = Sum(n, x) / count;
  const float squares = Total(n, [&](auto at, V lane) {
    const V centred = Sub(at.Load(x), Splat(mean));
    return MulAdd(centred, centred, lane);
  });
  const Moments moments = {mean, 1 / std::sqrt((squares / count) + epsilon)};
  ForEach(n, [&](auto at) {
    at.Store(MulAdd(Normalized(at.Load(x), moments), at.Load(weight), at.Load(bias)), out);
  });
  return moments;
}

VERBATIM_INLINE V WithWeightGradient(V sum, V grad, V x, Moments moments) {
  return MulAdd(grad, Normalized(x, moments), sum);
}

// Adds the row's terms to `grad_weight`, unless that is null.
VERBATIM_INLINE void LayerNormBackward(int64_t n, Moments moments, const float* grad,
                                       const float* x, const float* weight, float* out,
                                       float* grad_weight) {
  const auto count = static_cast<float>(n);
  const float shift = Dot(n, grad, weight) / count;
  const float stretch = Total(n,
                              [&](auto at, V lane) {
                                return MulAdd(Mul(at.Load(grad), at.Load(weight)),
                                              Normalized(at.Load(x), moments), lane);
                              }) /
                        count;
  ForEach(n, [&](auto at) {
    const V g = at.Load(grad);
    const V normalized = Normalized(at.Load(x), moments);
    const V centred = Sub(Mul(g, at.Load(weight)), Splat(shift));
    if (grad_weight != nullptr) {
      at.Store(WithWeightGradient(at.Load(grad_weight), g, at.Load(x), moments), grad_weight);
    }
    at.Store(Mul(MulAdd(normalized, Splat(-stretch), centred), Splat(moments.inverse_deviation)),
             out);
  });
}
