// Every routine but the matrix product and Philox, written once over a value V: a float in
// scalar.cc and a vector in vector.cc. Each includes this file inside its own namespace, after
// defining V, its IEEE operations, kWidth, WholeVector, ForEach, Fold, Multiply and PhiloxBlocks.

template <typename... Rest>
inline V Polynomial(V x, float constant, Rest... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return Splat(constant);
  } else {
    return MulAdd(Polynomial(x, higher...), x, Splat(constant));
  }
}

// e^x. It is zero below -86, so that no subnormal appears.
inline V ExpOf(V x) {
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

inline V Bell(V x) { return ExpOf(Mul(Mul(x, x), Splat(-0.5F))); }

// The normal distribution function, given Bell(x). The tail is the bell times a Chebyshev fit in
// t = 1 / (1 + |x| / 4), which keeps its relative accuracy far from zero.
inline V NormalCdf(V x, V bell) {
  const V t = Div(Splat(1), MulAdd(Abs(x), Splat(0.25F), Splat(1)));
  const V fit = Polynomial(t, 0.0998270959F, 0.0980230123F, 0.107213929F, 0.0195327867F,
                           0.232943878F, -0.250667036F, 0.335202932F, -0.171673402F, 0.0295968298F);
  const V tail = Mul(Mul(fit, t), bell);
  return IfThenElse(Lt(x, Splat(0)), tail, Sub(Splat(1), tail));
}

// Element i goes to lane i mod 16 by `step(at, lane)`; the lanes are then added by halving.
template <typename Step>
inline float Total(int64_t n, Step step) {
  std::array<float, kLogicalLanes> lanes = Fold(n, 0, step);
  for (int half = kLogicalLanes / 2; half > 0; half /= 2) {
    for (int i = 0; i < half; ++i) lanes[i] += lanes[i + half];
  }
  return lanes[0];
}

// Passes over NaN, which then spoils the whole row through its sum.
inline float Largest(int64_t n, float scale, const float* x) {
  float largest = -std::numeric_limits<float>::infinity();
  const auto lanes = Fold(n, largest, [&](auto at, V lane) {
    const V value = Mul(at.Load(x), Splat(scale));
    return IfThenElse(Lt(lane, value), value, lane);
  });
  for (const float lane : lanes) largest = largest < lane ? lane : largest;
  return largest;
}

inline void AddArrays(int64_t n, const float* a, const float* b, float* out) {
  ForEach(n, [&](auto at) { at.Store(Add(at.Load(a), at.Load(b)), out); });
}

inline void SubtractArrays(int64_t n, const float* a, const float* b, float* out) {
  ForEach(n, [&](auto at) { at.Store(Sub(at.Load(a), at.Load(b)), out); });
}

inline void Scale(int64_t n, float factor, const float* x, float* out) {
  ForEach(n, [=](auto at) { at.Store(Mul(at.Load(x), Splat(factor)), out); });
}

inline void Divide(int64_t n, float divisor, const float* x, float* out) {
  ForEach(n, [=](auto at) { at.Store(Div(at.Load(x), Splat(divisor)), out); });
}

inline void AddScaled(int64_t n, float factor, const float* x, float* out) {
  ForEach(n, [=](auto at) { at.Store(MulAdd(at.Load(x), Splat(factor), at.Load(out)), out); });
}

inline void MultiplyArrays(int64_t n, const float* a, const float* b, float* out) {
  ForEach(n, [&](auto at) { at.Store(Mul(at.Load(a), at.Load(b)), out); });
}

// NaN passes through, and -0 becomes 0.
inline void Relu(int64_t n, const float* x, float* out) {
  ForEach(n, [&](auto at) {
    at.Store(IfThenElse(Le(at.Load(x), Splat(0)), Splat(0), at.Load(x)), out);
  });
}

inline void ReluBackward(int64_t n, const float* grad, const float* x, float* out) {
  ForEach(n, [&](auto at) {
    at.Store(IfThenElse(Le(at.Load(x), Splat(0)), Splat(0), at.Load(grad)), out);
  });
}

inline V Clamped(V x, Bounds bounds) {
  const V high = Splat(bounds.high);
  return IfThenElse(Le(x, Splat(bounds.low)), Splat(bounds.low), IfThenElse(Le(high, x), high, x));
}

inline V BehindClamp(V grad, V x, Bounds bounds) {
  const V below_high = IfThenElse(Le(Splat(bounds.high), x), Splat(0), grad);
  return IfThenElse(Le(x, Splat(bounds.low)), Splat(0), below_high);
}

inline void Clamp(int64_t n, Bounds bounds, const float* x, float* out) {
  ForEach(n, [=](auto at) { at.Store(Clamped(at.Load(x), bounds), out); });
}

inline void ClampBackward(int64_t n, Bounds bounds, const float* grad, const float* x, float* out) {
  ForEach(n, [=](auto at) { at.Store(BehindClamp(at.Load(grad), at.Load(x), bounds), out); });
}

template <V (*kFormula)(V)>
inline void Apply(int64_t n, const float* x, float* out) {
  ForEach(n, [=](auto at) { at.Store(kFormula(at.Load(x)), out); });
}

inline V RootOf(V x) { return Sqrt(x); }

// Near zero, where 1 - e would cancel, it takes Lambert's continued fraction.
inline V TanhOf(V x) {
  const V square = Mul(x, x);
  const V near = Div(Mul(x, Polynomial(square, 945, 105, 1)), Polynomial(square, 945, 420, 15));
  const V e = ExpOf(Mul(Abs(x), Splat(-2)));
  const V far = Div(Sub(Splat(1), e), Add(Splat(1), e));
  return IfThenElse(Lt(square, Splat(0.5F)), near,
                    IfThenElse(Lt(x, Splat(0)), Sub(Splat(0), far), far));
}

inline V SigmoidOf(V x) {
  const V small = ExpOf(Sub(Splat(0), Abs(x)));
  return Div(IfThenElse(Lt(x, Splat(0)), small, Splat(1)), Add(Splat(1), small));
}

inline V SiluOf(V x) { return Mul(x, SigmoidOf(x)); }

inline void SiluBackward(int64_t n, const float* grad, const float* x, float* out) {
  ForEach(n, [=](auto at) {
    const V s = SigmoidOf(at.Load(x));
    at.Store(Mul(Mul(at.Load(grad), s), MulAdd(at.Load(x), Sub(Splat(1), s), Splat(1))), out);
  });
}

inline void SigmoidBackward(int64_t n, const float* grad, const float* y, float* out) {
  ForEach(n, [&](auto at) {
    at.Store(Mul(Mul(at.Load(grad), Sub(Splat(1), at.Load(y))), at.Load(y)), out);
  });
}

// A polynomial is one long chain of dependent steps. Taking the two in separate passes over a short
// stretch lets the processor overlap the chains of neighbouring elements.
template <typename Finish>
inline void WithBell(int64_t n, const float* x, Finish finish) {
  std::array<float, 512> bell;
  for (int64_t first = 0; first < n; first += std::ssize(bell)) {
    const int64_t count = std::min<int64_t>(std::ssize(bell), n - first);
    ForEach(count, [&](auto at) { at.Store(Bell(at.Load(x + first)), bell.data()); });
    ForEach(count, [&](auto at) { finish(at, first, at.Load(x + first), at.Load(bell.data())); });
  }
}

inline void Gelu(int64_t n, const float* x, float* out) {
  WithBell(n, x, [&](auto at, int64_t first, V value, V bell) {
    at.Store(Mul(value, NormalCdf(value, bell)), out + first);
  });
}

inline void GeluBackward(int64_t n, const float* grad, const float* x, float* out) {
  WithBell(n, x, [&](auto at, int64_t first, V value, V bell) {
    const V slope = MulAdd(Mul(value, Splat(0.398942292F)), bell, NormalCdf(value, bell));
    at.Store(Mul(at.Load(grad + first), slope), out + first);
  });
}

inline float Sum(int64_t n, const float* x) {
  return Total(n, [&](auto at, V lane) { return Add(lane, at.Load(x)); });
}

inline float Dot(int64_t n, const float* a, const float* b) {
  return Total(n, [&](auto at, V lane) { return MulAdd(at.Load(a), at.Load(b), lane); });
}

inline void Softmax(int64_t n, float scale, const float* x, float* out) {
  const float largest = Largest(n, scale, x);
  ForEach(n, [&](auto at) {
    at.Store(ExpOf(Sub(Mul(at.Load(x), Splat(scale)), Splat(largest))), out);
  });
  const float inverse = 1 / Sum(n, out);
  ForEach(n, [&](auto at) { at.Store(Mul(at.Load(out), Splat(inverse)), out); });
}

inline void SoftmaxBackward(int64_t n, float scale, const float* grad, const float* y, float* out) {
  const float dot = Dot(n, grad, y);
  ForEach(n, [&](auto at) {
    at.Store(Mul(Mul(Sub(at.Load(grad), Splat(dot)), at.Load(y)), Splat(scale)), out);
  });
}

inline void LogSoftmax(int64_t n, const float* x, float* out) {
  const float largest = Largest(n, 1, x);
  const float total =
      Total(n, [&](auto at, V lane) { return Add(lane, ExpOf(Sub(at.Load(x), Splat(largest)))); });
  const auto log_total = static_cast<float>(numerics::Log(total));
  ForEach(n,
          [&](auto at) { at.Store(Sub(Sub(at.Load(x), Splat(largest)), Splat(log_total)), out); });
}

inline void LogSoftmaxBackward(int64_t n, const float* grad, const float* y, float* out) {
  const float total = Sum(n, grad);
  ForEach(n,
          [&](auto at) { at.Store(MulAdd(ExpOf(at.Load(y)), Splat(-total), at.Load(grad)), out); });
}

inline V Normalized(V x, Moments moments) {
  return Mul(Sub(x, Splat(moments.mean)), Splat(moments.inverse_deviation));
}

inline Moments LayerNorm(int64_t n, float epsilon, const float* x, const float* weight,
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

inline void LayerNormBackward(int64_t n, Moments moments, const float* grad, const float* x,
                              const float* weight, float* out, float* grad_weight) {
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
    at.Store(MulAdd(g, normalized, at.Load(grad_weight)), grad_weight);
    at.Store(Mul(MulAdd(normalized, Splat(-stretch), centred), Splat(moments.inverse_deviation)),
             out);
  });
}

#include "numerics/isa/batch_norm.inc"
#include "numerics/isa/convolution.inc"
#include "numerics/isa/lstm.inc"
#include "numerics/isa/optimizers.inc"

constexpr Routines kRoutines = {
    .isa = kIsa,
    .multiply = Multiply,
    .add = AddArrays,
    .subtract = SubtractArrays,
    .times = MultiplyArrays,
    .scale = Scale,
    .divide = Divide,
    .add_scaled = AddScaled,
    .clamp = Clamp,
    .clamp_backward = ClampBackward,
    .relu = Relu,
    .relu_backward = ReluBackward,
    .root = Apply<RootOf>,
    .exp = Apply<ExpOf>,
    .tanh = Apply<TanhOf>,
    .silu = Apply<SiluOf>,
    .silu_backward = SiluBackward,
    .sigmoid = Apply<SigmoidOf>,
    .sigmoid_backward = SigmoidBackward,
    .gelu = Gelu,
    .gelu_backward = GeluBackward,
    .adam = Adam,
    .adadelta = Adadelta,
    .sgd = Sgd,
    .sum = Sum,
    .dot = Dot,
    .softmax = Softmax,
    .softmax_backward = SoftmaxBackward,
    .log_softmax = LogSoftmax,
    .log_softmax_backward = LogSoftmaxBackward,
    .layer_norm = LayerNorm,
    .layer_norm_backward = LayerNormBackward,
    .norm_sums = NormSums,
    .norm = Norm,
    .norm_gradient_sums = NormGradientSums,
    .norm_backward = NormBackward,
    .lstm_cell = LstmStep,
    .lstm_cell_backward = LstmStepBackward,
    .philox = PhiloxBlocks,
    .linked_products = LinkedProducts,
    .winograd = kWinograd,
};
