// Examples from a file or folder that the spec does not name.
#ifndef VERBATIM_PIPELINE_EVAL_NEW_FILES_H_
#define VERBATIM_PIPELINE_EVAL_NEW_FILES_H_

#include <string>

#include "absl/status/statusor.h"
#include "data/data.pb.h"
#include "data/dataset.h"
#include "data/new_examples.h"

namespace verbatim {

// Prepared as the examples of `trained` were, which is the dataset of `data`.
absl::StatusOr<NewExamples> ReadNewFiles(const Data& data, const Dataset& trained,
                                         const std::string& path);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_EVAL_NEW_FILES_H_
