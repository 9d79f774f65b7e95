// Training a sweep's recorded runs anew, and comparing each with its record.
#ifndef VERBATIM_ANALYSIS_SWEEP_VERIFY_H_
#define VERBATIM_ANALYSIS_SWEEP_VERIFY_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "analysis/sweep/load.h"
#include "analysis/sweep/train.h"
#include "evidence/verify.h"

namespace verbatim {

struct SweepVerification {
  VerifyVerdict verdict = VerifyVerdict::kDiffers;
  int64_t runs = 0;
  int64_t checked = 0;  // The runs that agree as far as they were trained.
  int64_t whole = 0;    // Those of them that were trained to their end.
  int64_t steps_computed = 0;
  std::vector<std::string> differences;  // One for each run that differs.
};

// `loaded` is from a file of results. The runs take the options of `how`, and not `options.run`.
absl::StatusOr<SweepVerification> VerifySweep(Context& context, LoadedSweep loaded,
                                              const VerifyOptions& options, SweepOptions how);

}  // namespace verbatim

#endif  // VERBATIM_ANALYSIS_SWEEP_VERIFY_H_
