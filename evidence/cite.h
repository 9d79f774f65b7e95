// What a paper should say of a run or a sweep, so that a reader can check it.
#ifndef VERBATIM_EVIDENCE_CITE_H_
#define VERBATIM_EVIDENCE_CITE_H_

#include "absl/status/statusor.h"
#include "evidence/context.h"
#include "evidence/lookup.h"
#include "pipeline/spec/experiment.pb.h"

#include <string>
#include <string_view>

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

// The context's notes say what to publish with the citation. Without `force`, a result of
// uncommitted code is refused.
absl::StatusOr<Citation> Cite(Context& context, NamedExperiment experiment, bool force);

// FailedPrecondition unless a reader can get the code.
absl::Status CheckCommitted(const Citation& citation);

}  // namespace verbatim

#endif  // VERBATIM_EVIDENCE_CITE_H_
