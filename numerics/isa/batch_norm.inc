// One row's part in a batch norm. It follows formulas.inc.

VERBATIM_INLINE void NormSums(int64_t n, const float* x, const float* centre, float* sum,
                              float* squares) {
  ForEach(n, [=](auto at) {
    const V centred = Sub(at.Load(x), at.Load(centre));
    at.Store(Add(at.Load(sum), centred), sum);
    at.Store(MulAdd(centred, centred, at.Load(squares)), squares);
  });
}

template <typename At>
VERBATIM_INLINE V Affine(At at, const NormRow& row, V x) {
  return MulAdd(x, at.Load(row.scale), at.Load(row.shift));
}

VERBATIM_INLINE void Norm(int64_t n, const NormRow& factors, const float* x, const float* residual,
                          float* out) {
  ForEach(n, [=, row = factors](auto at) {
    const V y = Affine(at, row, at.Load(x));
    at.Store(Clamped(residual == nullptr ? y : Add(y, at.Load(residual)), row.bounds), out);
  });
}

VERBATIM_INLINE void NormGradientSums(int64_t n, const NormRow& factors, const float* grad,
                                      const float* x, float* sum, float* products) {
  ForEach(n, [=, row = factors](auto at) {
    const V value = at.Load(x);
    const V g = BehindClamp(at.Load(grad), Affine(at, row, value), row.bounds);
    at.Store(Add(at.Load(sum), g), sum);
    at.Store(MulAdd(g, Sub(value, at.Load(row.mean)), at.Load(products)), products);
  });
}

VERBATIM_INLINE void NormBackward(int64_t n, const NormRow& factors, const float* stretch,
                                  const float* offset, const float* grad, const float* x,
                                  float* out) {
  ForEach(n, [=, row = factors](auto at) {
    const V value = at.Load(x);
    const V g = BehindClamp(at.Load(grad), Affine(at, row, value), row.bounds);
    const V through_statistics =
        MulAdd(Sub(value, at.Load(row.mean)), at.Load(stretch), at.Load(offset));
    at.Store(MulAdd(g, at.Load(row.scale), through_statistics), out);
  });
}
