// Specs that repeat perfectly and yet give a misleading result. No new run may use them, but
// `verify` still checks those that were cited.
#ifndef VERBATIM_PIPELINE_RUN_SOUND_CHOICE_H_
#define VERBATIM_PIPELINE_RUN_SOUND_CHOICE_H_

#include "absl/status/status.h"
#include "pipeline/spec/experiment.pb.h"

namespace verbatim {

// InvalidArgument if `keep_best` or `stop_at` chooses by the test split, or prefers a metric's
// worse values.
absl::Status CheckChoiceIsSound(const Experiment& spec);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_RUN_SOUND_CHOICE_H_
