#ifndef VERBATIM_PIPELINE_SPEC_MODEL_SUMMARY_H_
#define VERBATIM_PIPELINE_SPEC_MODEL_SUMMARY_H_

#include <string_view>

#include "base/registry.h"

namespace verbatim {

// The comment on a model's extension. Compiled protos have no comments, so generated code
// (tools/embed.bzl) puts it into Registry<ModelSummary>.
struct ModelSummary {
  std::string_view text;
};

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_SPEC_MODEL_SUMMARY_H_
