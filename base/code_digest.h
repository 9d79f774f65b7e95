// Digests of source code, computed by Bazel (tools/code_digest.bzl) and linked into the program.
#ifndef VERBATIM_BASE_CODE_DIGEST_H_
#define VERBATIM_BASE_CODE_DIGEST_H_

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

namespace verbatim {

// Called by generated code before main(). Always returns true.
bool RegisterCodeDigest(std::string_view part, std::string_view sha256);

// Every part with its digest.
const std::map<std::string, std::string, std::less<>>& CodeDigests();

// `part` is "core", or the extension of a model or reader, such as "verbatim.gpt". It is inline so
// that the kernels, which Python loads, need no library of Abseil's.
inline absl::StatusOr<std::string> CodeDigest(std::string_view part) {
  const auto found = CodeDigests().find(part);
  if (found != CodeDigests().end()) return found->second;
  return absl::FailedPreconditionError(
      absl::StrCat("this program holds no code digest for ", part,
                   ", so nothing can be cached; declare its library with verbatim_component()"));
}

// The paths of the files that the id of a model or reader from elsewhere covers. Both
// must be literals.
bool RegisterSource(std::string_view part, std::string_view path);
bool IsSourceOf(std::string_view part, std::string_view path);

}  // namespace verbatim

#endif  // VERBATIM_BASE_CODE_DIGEST_H_
