// Passing absl::Status up the stack.
//
// The code decides the program's exit status: InvalidArgument means that the user's command, spec
// or data is wrong (exit 2); every other error is a failure (exit 1).
#ifndef VERBATIM_BASE_STATUS_H_
#define VERBATIM_BASE_STATUS_H_

#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace verbatim {

// Returns `status` with "CONTEXT: " before its message. OK stays OK.
inline absl::Status WithContext(const absl::Status& status, std::string_view context) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(context, ": ", status.message())};
}

// An InvalidArgument error whose message is the parts joined.
template <typename... Parts>
absl::Status BadInput(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

}  // namespace verbatim

#define VERBATIM_RETURN_IF_ERROR(expression)                                  \
  do {                                                                        \
    if (absl::Status verbatim_status = (expression); !verbatim_status.ok()) { \
      return verbatim_status;                                                 \
    }                                                                         \
  } while (false)

#define VERBATIM_JOIN_INNER(a, b) a##b
#define VERBATIM_JOIN(a, b) VERBATIM_JOIN_INNER(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define VERBATIM_ASSIGN_OR_RETURN(target, ...) \
  VERBATIM_ASSIGN_OR_RETURN_VIA(VERBATIM_JOIN(verbatim_result_, __LINE__), target, __VA_ARGS__)
#define VERBATIM_ASSIGN_OR_RETURN_VIA(result, target, ...) \
  auto result = (__VA_ARGS__);                             \
  if (!result.ok()) return std::move(result).status();     \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#endif  // VERBATIM_BASE_STATUS_H_
