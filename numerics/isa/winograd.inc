// Winograd's transforms (Lavin and Gray, 2016) along one dimension, at the points 0, +-kA, +-kB and
// infinity. These lose fewer digits than the usual +-1 and +-2, and their powers are exact floats.
constexpr float kA = 0.625F;
constexpr float kB = 1.5F;
constexpr float kAA = kA * kA;
constexpr float kBB = kB * kB;
// The reciprocals of the Lagrange polynomials' denominators.
constexpr float kAtZero = 1 / (kAA * kBB);
constexpr float kAtA = 1 / (2 * kAA * (kAA - kBB));
constexpr float kAtB = 1 / (2 * kBB * (kBB - kAA));

template <size_t kCount>
using Values = std::array<V, kCount>;

VERBATIM_INLINE V Plus(V sum, float factor, V x) { return MulAdd(Splat(factor), x, sum); }

VERBATIM_INLINE Values<6> InputLine(const Values<6>& d) {
  const V even_a = Plus(d[4], -kBB, d[2]);
  const V odd_a = Plus(d[3], -kBB, d[1]);
  const V even_b = Plus(d[4], -kAA, d[2]);
  const V odd_b = Plus(d[3], -kAA, d[1]);
  return {Plus(even_a, -kAA, Plus(d[2], -kBB, d[0])),
          Plus(even_a, kA, odd_a),
          Plus(even_a, -kA, odd_a),
          Plus(even_b, kB, odd_b),
          Plus(even_b, -kB, odd_b),
          Plus(Plus(d[5], -kBB, d[3]), -kAA, odd_a)};
}

VERBATIM_INLINE Values<6> WeightLine(const Values<3>& g) {
  const V even_a = Mul(Plus(g[0], kAA, g[2]), Splat(kAtA));
  const V even_b = Mul(Plus(g[0], kBB, g[2]), Splat(kAtB));
  return {Mul(g[0], Splat(kAtZero)),      Plus(even_a, kA * kAtA, g[1]),
          Plus(even_a, -kA * kAtA, g[1]), Plus(even_b, kB * kAtB, g[1]),
          Plus(even_b, -kB * kAtB, g[1]), g[2]};
}

VERBATIM_INLINE Values<4> OutputLine(const Values<6>& m) {
  const V even_a = Add(m[1], m[2]);
  const V odd_a = Sub(m[1], m[2]);
  const V even_b = Add(m[3], m[4]);
  const V odd_b = Sub(m[3], m[4]);
  return {Add(Add(m[0], even_a), even_b), Plus(Mul(odd_a, Splat(kA)), kB, odd_b),
          Plus(Mul(even_a, Splat(kAA)), kBB, even_b),
          Plus(Plus(m[5], kA * kAA, odd_a), kB * kBB, odd_b)};
}

VERBATIM_INLINE Values<6> OutputGradientLine(const Values<4>& y) {
  const V even_a = Plus(y[0], kAA, y[2]);
  const V odd_a = Plus(y[1], kAA, y[3]);
  const V even_b = Plus(y[0], kBB, y[2]);
  const V odd_b = Plus(y[1], kBB, y[3]);
  return {y[0],
          Plus(even_a, kA, odd_a),
          Plus(even_a, -kA, odd_a),
          Plus(even_b, kB, odd_b),
          Plus(even_b, -kB, odd_b),
          y[3]};
}

VERBATIM_INLINE Values<3> WeightGradientLine(const Values<6>& u) {
  const V even_a = Mul(Add(u[1], u[2]), Splat(kAtA));
  const V even_b = Mul(Add(u[3], u[4]), Splat(kAtB));
  return {Plus(Add(even_a, even_b), kAtZero, u[0]),
          Plus(Mul(Sub(u[1], u[2]), Splat(kA * kAtA)), kB * kAtB, Sub(u[3], u[4])),
          Plus(Plus(u[5], kAA, even_a), kBB, even_b)};
}

// Down the columns, then along the rows. `load(y, x)` and `store(y, x, value)` reach the tiles.
template <size_t kIn, size_t kOut, Values<kOut> (*kLine)(const Values<kIn>&), typename Load,
          typename Store>
VERBATIM_INLINE void Transform(Load load, Store store) {
  std::array<Values<kIn>, kOut> rows;
  VERBATIM_UNROLL(6)
  for (size_t x = 0; x < kIn; ++x) {
    Values<kIn> column;
    VERBATIM_UNROLL(6)
    for (size_t y = 0; y < kIn; ++y) column[y] = load(y, x);
    const Values<kOut> done = kLine(column);
    VERBATIM_UNROLL(6)
    for (size_t y = 0; y < kOut; ++y) rows[y][x] = done[y];
  }
  VERBATIM_UNROLL(6)
  for (size_t y = 0; y < kOut; ++y) {
    const Values<kOut> done = kLine(rows[y]);
    VERBATIM_UNROLL(6)
    for (size_t x = 0; x < kOut; ++x) store(y, x, done[x]);
  }
}
