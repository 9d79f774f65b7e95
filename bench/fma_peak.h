#ifndef VERBATIM_BENCH_FMA_PEAK_H_
#define VERBATIM_BENCH_FMA_PEAK_H_

namespace verbatim {

// Does nothing but independent fused multiply-adds on registers, at the width of the active
// instruction set, for about a millisecond. Returns their floating-point operations.
double RunAtPeak();

}  // namespace verbatim

#endif  // VERBATIM_BENCH_FMA_PEAK_H_
