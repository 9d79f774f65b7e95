// The part of a run's cache key that stands for the code which can move its bits: the training loop
// with its kernels, the model and the reader. An edit to one of them gives another key.
//
// Releases differ in their code and not in their bits, so they must share keys. released_code.inc
// lists each part's present digest beside the one that it had when first released, and a part that
// is as listed counts by the first. Writing that list vouches for the bits, as the goldens must.
#ifndef VERBATIM_PIPELINE_RUN_CODE_KEY_H_
#define VERBATIM_PIPELINE_RUN_CODE_KEY_H_

#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "pipeline/spec/experiment.pb.h"

namespace verbatim {

struct ReleasedPart {
  std::string_view part;  // As for CodeDigest.
  std::string_view first;
  std::string_view now;
};

std::span<const ReleasedPart> ReleasedParts();

absl::StatusOr<std::string> CodeOf(const Experiment& spec);

// Verbatim's own models and readers keep their bits for good, and their sources stay out of the
// id. Nobody promises that for code from another workspace, so its config has a field
// `sources_sha256`, which holds the digest of its sources (tools/code_digest.bzl).
// Fills that field in where the spec leaves it out.
absl::Status NameOwnSources(Experiment& spec);

// The same, and InvalidArgument if the spec names other sources than this program's.
absl::Status RequireOwnSources(Experiment& spec);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_RUN_CODE_KEY_H_
