#include "base/code_digest.h"

#include <functional>
#include <map>

#include "absl/strings/str_cat.h"

namespace verbatim {
namespace {

auto& Digests() {
  static auto* digests = new std::map<std::string, std::string, std::less<>>;
  return *digests;
}

}  // namespace

bool RegisterCodeDigest(std::string_view part, std::string_view sha256) {
  Digests()[std::string(part)] = sha256;
  return true;
}

absl::StatusOr<std::string> CodeDigest(std::string_view part) {
  const auto found = Digests().find(part);
  if (found != Digests().end()) return found->second;
  return absl::FailedPreconditionError(
      absl::StrCat("this program holds no code digest for ", part,
                   ", so nothing can be cached; declare its library with verbatim_component()"));
}

}  // namespace verbatim
