// The value V of formulas.inc as one float, for the reference and for each thread of a GPU.

constexpr int64_t kWidth = 1;
using V = float;
VERBATIM_INLINE V Splat(float x) { return x; }
VERBATIM_INLINE V Add(V a, V b) { return a + b; }
VERBATIM_INLINE V Sub(V a, V b) { return a - b; }
VERBATIM_INLINE V Mul(V a, V b) { return a * b; }
VERBATIM_INLINE V Div(V a, V b) { return a / b; }
VERBATIM_INLINE V MulAdd(V a, V b, V c) { return std::fma(a, b, c); }
VERBATIM_INLINE V Sqrt(V x) { return std::sqrt(x); }
VERBATIM_INLINE V Abs(V x) { return std::fabs(x); }
VERBATIM_INLINE bool Lt(V a, V b) { return a < b; }
VERBATIM_INLINE bool Le(V a, V b) { return a <= b; }
VERBATIM_INLINE V IfThenElse(bool condition, V yes, V no) { return condition ? yes : no; }
VERBATIM_INLINE V LowBitsAsExponent(V x) {
  return std::bit_cast<float>(std::bit_cast<uint32_t>(x) << 23);
}

struct WholeVector {
  constexpr V Load(const float* array) const { return array[index]; }
  constexpr void Store(V value, float* array) const { array[index] = value; }
  int64_t index;
};
