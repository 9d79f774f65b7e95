// The formulas of the .inc files are compiled for processors and for GPUs. nvcc must be told which
// functions those are, and it spells unrolling differently.
#ifndef VERBATIM_NUMERICS_INLINE_H_
#define VERBATIM_NUMERICS_INLINE_H_

#define VERBATIM_PRAGMA(text) _Pragma(#text)

#ifdef __CUDACC__
#define VERBATIM_INLINE __device__ __forceinline__
#define VERBATIM_UNROLL(times) VERBATIM_PRAGMA(unroll times)
#else
#define VERBATIM_INLINE inline
#define VERBATIM_UNROLL(times) VERBATIM_PRAGMA(GCC unroll times)
#endif

#endif  // VERBATIM_NUMERICS_INLINE_H_
