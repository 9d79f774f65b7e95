// Seeded text or images from a trained model, the same on every machine.
#ifndef VERBATIM_ANALYSIS_EVAL_SAMPLE_H_
#define VERBATIM_ANALYSIS_EVAL_SAMPLE_H_

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "analysis/eval/trained_model.h"

namespace verbatim {

struct SampleOptions {
  std::string prompt = "\n";
  int64_t tokens = 500;
  double temperature = 0.8;  // 0 always takes the likeliest token.
  uint64_t seed = 0;
};

// Passes the continuation of the prompt to `write`, a token at a time. InvalidArgument if the
// experiment is no language model, or the weights or options do not fit it.
absl::Status SampleText(const TrainedModel& model, const SampleOptions& options,
                        const std::function<void(std::string_view)>& write);

// A PNG file with a grid of `count` new images. InvalidArgument if the model draws none.
absl::StatusOr<std::string> SampleImages(const TrainedModel& model, int64_t count, uint64_t seed);

}  // namespace verbatim

#endif  // VERBATIM_ANALYSIS_EVAL_SAMPLE_H_
