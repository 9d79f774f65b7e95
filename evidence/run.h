// Running an experiment against its pin, and pinning its result.
#ifndef VERBATIM_EVIDENCE_RUN_H_
#define VERBATIM_EVIDENCE_RUN_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "evidence/context.h"
#include "evidence/lookup.h"
#include "evidence/pins.h"

namespace verbatim {

struct CheckedRun {
  RunOutcome outcome;
  // How a finished run stands to the experiment's pin, in a few words. Empty without one.
  std::string against_pin;
  // An error if it was interrupted, or if its pin or the store has another result.
  absl::Status verdict;
};

// Trains, resumes, or answers from the cache. `experiment` has been identified.
absl::StatusOr<CheckedRun> Run(Context& context, const NamedExperiment& experiment,
                               RunOptions options);

struct PinOptions {
  std::string directory;
  std::optional<double> tolerance;  // Of a NATIVE run.
  RunOptions run;
};

// An id or a file stands for its recorded run. A name or a spec is run first.
absl::StatusOr<AddedPin> Pin(Context& context, const NamedExperiment& experiment,
                             const PinOptions& options);

}  // namespace verbatim

#endif  // VERBATIM_EVIDENCE_RUN_H_
