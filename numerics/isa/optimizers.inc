// The optimisers' updates. They follow formulas.inc.
//
// Running means without a gradient decay for ever. They are cut off before they become subnormal,
// which would slow some processors a hundredfold.

VERBATIM_INLINE V ZeroIfBelow(float limit, V x) {
  return IfThenElse(Lt(Abs(x), Splat(limit)), Splat(0), x);
}

VERBATIM_INLINE V GradientOf(GradientFactors f, V grad, V weight) {
  return ZeroIfBelow(0x1p-56F, MulAdd(weight, Splat(f.decay), Mul(grad, Splat(f.scale))));
}

VERBATIM_INLINE V MeanSquare(V old, float keep, V x, float take) {
  return ZeroIfBelow(0x1p-124F, MulAdd(Mul(x, Splat(take)), x, Mul(old, Splat(keep))));
}

VERBATIM_INLINE void Adam(int64_t n, const AdamFactors& factors, const float* grad, float* weight,
                          float* mean, float* square) {
  ForEach(n, [=, f = factors](auto at) {
    const V g = GradientOf(f.gradient, at.Load(grad), at.Load(weight));
    V m = at.Load(mean);
    m = ZeroIfBelow(0x1p-100F, MulAdd(Sub(g, m), Splat(f.one_minus_beta1), m));
    const V v = MeanSquare(at.Load(square), f.beta2, g, f.one_minus_beta2);
    const V root = MulAdd(Sqrt(v), Splat(f.inverse_root_correction), Splat(f.epsilon));
    const V decayed = Mul(at.Load(weight), Splat(f.decay));
    at.Store(MulAdd(Div(m, root), Splat(-f.step_size), decayed), weight);
    at.Store(m, mean);
    at.Store(v, square);
  });
}

VERBATIM_INLINE void Adadelta(int64_t n, const AdadeltaFactors& factors, const float* grad,
                              float* weight, float* square, float* update_square) {
  ForEach(n, [=, f = factors](auto at) {
    const V g = GradientOf(f.gradient, at.Load(grad), at.Load(weight));
    const V v = MeanSquare(at.Load(square), f.rho, g, f.one_minus_rho);
    const V u = at.Load(update_square);
    const V ratio = Div(Add(u, Splat(f.epsilon)), Add(v, Splat(f.epsilon)));
    const V update = ZeroIfBelow(0x1p-56F, Mul(Sqrt(ratio), g));
    at.Store(MulAdd(update, Splat(-f.rate), at.Load(weight)), weight);
    at.Store(v, square);
    at.Store(MeanSquare(u, f.rho, update, f.one_minus_rho), update_square);
  });
}

VERBATIM_INLINE void Sgd(int64_t n, const SgdFactors& factors, const float* grad, float* weight,
                         float* velocity) {
  ForEach(n, [=, f = factors](auto at) {
    const V g = GradientOf(f.gradient, at.Load(grad), at.Load(weight));
    const V v = ZeroIfBelow(0x1p-100F, MulAdd(at.Load(velocity), Splat(f.momentum), g));
    at.Store(MulAdd(v, Splat(-f.rate), at.Load(weight)), weight);
    at.Store(v, velocity);
  });
}
