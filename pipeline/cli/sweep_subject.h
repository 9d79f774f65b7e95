// The sweep that a command's arguments stand for, and what is on record of its runs.
#ifndef VERBATIM_PIPELINE_CLI_SWEEP_SUBJECT_H_
#define VERBATIM_PIPELINE_CLI_SWEEP_SUBJECT_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "pipeline/cli/invocation.h"
#include "pipeline/cli/subject.h"
#include "pipeline/sweep/sweep.pb.h"

namespace verbatim {

// Whether an argument is the file of a sweep or of its results, or flags give seeds or settings.
bool NamesSweep(const Arguments& arguments);

struct SweepSubject {
  // Sealed. Unless they come from a file, its points have only their seeds and ids.
  sweep::Results results;
  std::string results_file;  // Empty if the sweep is described and not recorded.
};

// Checks every setting's spec, and so may need the data.
absl::StatusOr<SweepSubject> LoadSweep(Invocation& call);

// The paths of own data files are absolute in a spec that is run, and in a file of results relative
// to that file.
absl::Status AnchorPaths(SweepSubject& subject);
sweep::Results WithPathsFrom(const std::string& file, sweep::Results results);

// Applies --metric, --last and --against.
absl::Status ReadAnalysis(const Arguments& flags, sweep::Analysis& analysis);

// The point with its pins.
absl::StatusOr<Subject> PointSubject(Invocation& call, const sweep::Setting& setting,
                                     const sweep::Point& point);

// Each includes those before it.
enum class Evidence : uint8_t { kThisCode, kAnyStoredRun, kPins };

using RecordingVisitor = std::function<void(const sweep::Setting&, const Recording&)>;

// Fills in `point` from what is on record, and returns the recording if one is finished.
absl::StatusOr<std::optional<Recording>> CollectPoint(Invocation& call, Evidence evidence,
                                                      const sweep::Setting& setting,
                                                      sweep::Point& point);

// Does so for all the points, finds their commit and seals them. `visit` may be null.
absl::Status CollectSweep(Invocation& call, Evidence evidence, sweep::Results& results,
                          const RecordingVisitor& visit);

// The store remembers a divergence as it does a result, so that it is not computed again.
absl::Status NoteDivergence(Store& store, const Experiment& spec, int64_t step);
std::optional<int64_t> KnownDivergence(Store& store, const Experiment& spec);

bool HasNativeRuns(const sweep::Results& results);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_CLI_SWEEP_SUBJECT_H_
