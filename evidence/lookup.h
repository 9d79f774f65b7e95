// From the name, path or id of an experiment to its spec, and to all that is on record of it.
#ifndef VERBATIM_EVIDENCE_LOOKUP_H_
#define VERBATIM_EVIDENCE_LOOKUP_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "evidence/bundle/bundle.h"
#include "evidence/context.h"
#include "evidence/trace/closeness.h"
#include "pipeline/run/run_info.pb.h"
#include "pipeline/run/stored_runs.h"
#include "pipeline/spec/experiment.pb.h"

namespace verbatim {

// One run of an experiment.
struct Recording {
  enum class Kind : uint8_t { kTraceFile, kBuiltInPin, kBundle, kStore };

  bool is_pin() const { return kind == Kind::kTraceFile || kind == Kind::kBuiltInPin; }

  Kind kind = Kind::kStore;
  std::string where;  // Such as "the pin quickstart-0123456789ab.textproto".
  RunInfo run;        // From a trace, only what a trace has.
  double tolerance = 0;
  bool from_this_code = false;
  bool refuted = false;  // A pin or a bundle of a result that verify has refuted in this store.
  std::optional<Bundle> bundle;
};

// Of a NATIVE run, as far as both go.
Closeness ClosenessTo(const Recording& recording, const RunInfo& run);

struct NamedExperiment {
  enum class Kind : uint8_t { kName, kSpecFile, kRecordFile, kId };

  // Else it stands for what this program computes from a spec.
  bool names_a_run() const { return kind == Kind::kRecordFile || kind == Kind::kId; }

  Kind kind = Kind::kName;
  std::string argument;
  std::vector<std::string> overrides;
  Experiment spec;
  std::string id;             // Empty until Identify.
  bool decoded_data = false;  // By Identify.
  // The file that was named, then pins, then the store's runs: finished ones first, and among
  // equals that of this program's code.
  std::vector<Recording> recordings;
};

// `argument` is the name of a built-in experiment, else the path of a spec, trace or bundle, else
// at least 4 digits of an id that is built in, pinned or stored. It touches no data.
absl::StatusOr<NamedExperiment> LoadExperiment(Context& context, const std::string& argument,
                                               const std::vector<std::string>& overrides = {});

bool LooksLikeId(std::string_view argument);

// Empty if computing the id would need source files.
absl::StatusOr<std::string> IdWithoutFiles(Context& context, Experiment spec);

// Resolves the spec, which may need its data, and adds the id and its pins.
absl::Status Identify(Context& context, NamedExperiment& experiment);

// Adds the store's runs to an identified experiment.
absl::Status AddStoredRuns(Context& context, NamedExperiment& experiment);

// Loads and identifies it, and adds the store's runs.
absl::StatusOr<NamedExperiment> FindExperiment(Context& context, const std::string& argument,
                                               const std::vector<std::string>& overrides = {});

// `given`, which only a `native` run may have, or else `otherwise`.
absl::StatusOr<double> ToleranceOf(std::optional<double> given, bool native, double otherwise);

// The words that name `experiment` in a shell command.
std::string ShellWords(const NamedExperiment& experiment);

// The first finished recording that has weights; else FailedPrecondition says how to get one.
absl::StatusOr<const Recording*> WithWeights(const NamedExperiment& experiment);

// The file that was named; else a finished run, which says more than a pin; else the first. Null if
// there is no recording.
const Recording* Fullest(const NamedExperiment& experiment);

// `recording` is a bundle or the store's.
absl::StatusOr<RunFiles> ReadOutputs(Context& context, const Recording& recording);
absl::StatusOr<Arrays> ReadWeights(Context& context, const Recording& recording);
absl::StatusOr<std::string> ReadState(Context& context, const Recording& recording, int64_t step);
// Empty for a trace.
absl::StatusOr<std::vector<int64_t>> ListCheckpoints(Context& context, const Recording& recording);

}  // namespace verbatim

#endif  // VERBATIM_EVIDENCE_LOOKUP_H_
