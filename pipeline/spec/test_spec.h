#ifndef VERBATIM_PIPELINE_SPEC_TEST_SPEC_H_
#define VERBATIM_PIPELINE_SPEC_TEST_SPEC_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/log/absl_check.h"
#include "pipeline/spec/spec.h"

namespace verbatim {

// Tests freeze its id and count its lines.
inline constexpr std::string_view kTestSpec = R"(seed: 1
model { [verbatim.gpt] { layers: 1 width: 8 heads: 2 positions: 4 } }
data {
  [verbatim.generated_text] { context: 4 characters: 100 }
  records_sha256: "abababababababababababababababababababababababababababababababab"
}
training { epochs: 2 steps_per_epoch: 2 batch_size: 2 }
optimizer { learning_rate: 0.5 adamw {} }
)";

inline Experiment TestSpec(const std::vector<std::string>& overrides = {}) {
  const absl::StatusOr<Experiment> spec = ParseSpec(kTestSpec, "test.textproto", overrides);
  ABSL_CHECK_OK(spec);
  return *spec;
}

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_SPEC_TEST_SPEC_H_
