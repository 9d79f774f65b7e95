// Examples from outside the spec's data, for a finished run to score.
#ifndef VERBATIM_DATA_NEW_EXAMPLES_H_
#define VERBATIM_DATA_NEW_EXAMPLES_H_

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "data/dataset.h"

namespace verbatim {

struct NewExamples {
  // Its validation split holds them, with the shape of the training data. The others are empty.
  std::unique_ptr<Dataset> dataset;
  // If false, labels and targets are placeholders and no metric means anything.
  bool labelled = true;
  // What tells the user which example is which; empty if its number does.
  std::vector<std::string> names = {};
  std::vector<std::string> warnings = {};
  // If some examples had to be left out for want of an answer: all of them, to be predicted.
  std::unique_ptr<NewExamples> with_unlabelled = nullptr;
};

// A Dataset also derives from this if it can prepare other files as it did its own.
class ReadsNewExamples {
 public:
  virtual ~ReadsNewExamples() = default;
  // InvalidArgument for bad files.
  virtual absl::StatusOr<NewExamples> ReadNew(std::span<const SourceBytes> files) const = 0;
  // As NewExamples::names, for the dataset's own examples.
  virtual std::vector<std::string> ExampleNames(Split /*split*/) const { return {}; }
  // The names of the numbers to predict, if the data has them.
  virtual std::vector<std::string> TargetNames() const { return {}; }
};

}  // namespace verbatim

#endif  // VERBATIM_DATA_NEW_EXAMPLES_H_
