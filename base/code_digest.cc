#include "base/code_digest.h"

#include <functional>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"

namespace verbatim {
namespace {

auto& Digests() {
  static auto* digests = new std::map<std::string, std::string, std::less<>>;
  return *digests;
}

auto& Sources() {
  static auto* sources = new std::set<std::pair<std::string_view, std::string_view>>;
  return *sources;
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

const std::map<std::string, std::string, std::less<>>& CodeDigests() { return Digests(); }

bool RegisterSource(std::string_view part, std::string_view path) {
  Sources().emplace(part, path);
  return true;
}

bool IsSourceOf(std::string_view part, std::string_view path) {
  return Sources().contains({part, path});
}

}  // namespace verbatim
