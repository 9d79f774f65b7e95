// Training an experiment anew, and comparing every bit with what is on record of it.
#ifndef VERBATIM_EVIDENCE_VERIFY_H_
#define VERBATIM_EVIDENCE_VERIFY_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "evidence/context.h"
#include "evidence/lookup.h"

namespace verbatim {

struct VerifyOptions {
  int64_t steps = 0;                     // Check only so many; 0 for all.
  std::string result = {};               // As cited, or empty.
  std::optional<double> tolerance = {};  // Of a NATIVE run, in place of the record's.
  RunOptions run = {};
};

enum class VerifyVerdict : uint8_t { kVerified, kWithinTolerance, kPartial, kDiffers };

struct Verification {
  VerifyVerdict verdict = VerifyVerdict::kDiffers;
  absl::Status difference;       // Says how, if it differs.
  int64_t first_difference = 0;  // A step, if one is known.
  Recording reference;
  RunOutcome outcome;   // Empty if a difference cut the run short.
  Closeness closeness;  // Of a NATIVE run.
};

// It compares with the file that was named, else the id's pin, else the store's run. An error means
// that it could not tell. Stored runs that it contradicts are refuted.
absl::StatusOr<Verification> Verify(Context& context, const NamedExperiment& experiment,
                                    const VerifyOptions& options);

// From here on a stored run is neither served, resumed nor cited.
absl::Status Refute(Context& context, const Recording& stored);

}  // namespace verbatim

#endif  // VERBATIM_EVIDENCE_VERIFY_H_
