#include "base/code_digest.h"

#include <functional>
#include <map>
#include <set>
#include <utility>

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

const std::map<std::string, std::string, std::less<>>& CodeDigests() { return Digests(); }

bool RegisterSource(std::string_view part, std::string_view path) {
  Sources().emplace(part, path);
  return true;
}

bool IsSourceOf(std::string_view part, std::string_view path) {
  return Sources().contains({part, path});
}

}  // namespace verbatim
