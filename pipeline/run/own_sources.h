// Verbatim's own models and readers keep their bits for good, and their sources stay out of the
// id. Nobody promises that for code from another workspace, so its config has a field
// `sources_sha256`, which holds the digest of its sources (tools/code_digest.bzl).
#ifndef VERBATIM_PIPELINE_RUN_OWN_SOURCES_H_
#define VERBATIM_PIPELINE_RUN_OWN_SOURCES_H_

#include "absl/status/status.h"
#include "pipeline/spec/experiment.pb.h"

namespace verbatim {

// Fills that field in where the spec leaves it out.
absl::Status NameOwnSources(Experiment& spec);

// The same, and InvalidArgument if the spec names other sources than this program's.
absl::Status RequireOwnSources(Experiment& spec);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_RUN_OWN_SOURCES_H_
