#include "bench/fma_peak.h"

#include "absl/log/absl_check.h"
#include "numerics/runtime.h"

namespace verbatim {

// In assembly, so that no compiler can spill or merge the twelve chains.
#define VERBATIM_CHAINS(kind)                                                          \
  ".irp i,0,1,2,3,4,5,6,7,8,9,10,11\n vfmadd231ps %%" kind "15, %%" kind "15, %%" kind \
  "\\i\n .endr\n"
#define VERBATIM_RUN(kind, turns)                                                              \
  asm volatile("vzeroall\n 1:" VERBATIM_CHAINS(kind) "dec %0\n jnz 1b\n vzeroupper"            \
               : "+r"(turns)                                                                   \
               :                                                                               \
               : "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", \
                 "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15")

double RunAtPeak() {
  ABSL_CHECK(numerics::Isa() != "scalar") << "this processor has no vector FMA";
  constexpr int kTurns = 500'000;
  int left = kTurns;  // NOLINT(misc-const-correctness): the assembly counts it down.
  if (numerics::Isa() == "avx512") {
    VERBATIM_RUN("zmm", left);
    return 2.0 * 16 * 12 * kTurns;
  }
  VERBATIM_RUN("ymm", left);
  return 2.0 * 8 * 12 * kTurns;
}

}  // namespace verbatim
