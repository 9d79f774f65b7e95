// How a paper cites a run or a sweep.
#ifndef VERBATIM_PIPELINE_REPORT_CITATION_H_
#define VERBATIM_PIPELINE_REPORT_CITATION_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "pipeline/spec/experiment.pb.h"

namespace verbatim {

struct Citation {
  bool is_sweep = false;
  Experiment spec;  // For a sweep, any of its specs under its name.
  std::string id;
  std::string result;
  std::string commit;  // Empty if unknown.
  bool dirty = false;
  std::string command;  // Checks the result, in a shell.
  bool native = false;  // Of a sweep, whether any run is.
};

// `format` is "bibtex", "latex", "sentence" or "json"; any other is InvalidArgument.
absl::StatusOr<std::string> CitationText(const Citation& citation, std::string_view format);

// Whether the spec needs no files, or has a source whose files all have a URL without secrets.
bool DataIsPublic(const Experiment& spec);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_REPORT_CITATION_H_
