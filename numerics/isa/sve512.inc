// SVE at a width fixed by the compiler's flags; part of vector.cc. It lets an emulator run the
// routines with the 16 lanes of AVX-512. SVE's own types have no size and no namespace, so they can
// neither lie in an array nor bring their operations along.

using V = svfloat32_t __attribute__((arm_sve_vector_bits(512)));

HWY_INLINE V Add(svfloat32_t a, svfloat32_t b) { return hn::Add(a, b); }
HWY_INLINE V Sub(svfloat32_t a, svfloat32_t b) { return hn::Sub(a, b); }
HWY_INLINE V Mul(svfloat32_t a, svfloat32_t b) { return hn::Mul(a, b); }
HWY_INLINE V Div(svfloat32_t a, svfloat32_t b) { return hn::Div(a, b); }
HWY_INLINE V MulAdd(svfloat32_t a, svfloat32_t b, svfloat32_t c) { return hn::MulAdd(a, b, c); }
HWY_INLINE V Sqrt(svfloat32_t x) { return hn::Sqrt(x); }
HWY_INLINE V Abs(svfloat32_t x) { return hn::Abs(x); }
HWY_INLINE svbool_t Lt(svfloat32_t a, svfloat32_t b) { return hn::Lt(a, b); }
HWY_INLINE svbool_t Le(svfloat32_t a, svfloat32_t b) { return hn::Le(a, b); }
HWY_INLINE V IfThenElse(svbool_t condition, svfloat32_t yes, svfloat32_t no) {
  return hn::IfThenElse(condition, yes, no);
}
