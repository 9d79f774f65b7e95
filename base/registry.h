// Models and readers register themselves under the name of their config's extension, so the
// pipeline finds them without knowing any.
#ifndef VERBATIM_BASE_REGISTRY_H_
#define VERBATIM_BASE_REGISTRY_H_

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "base/status.h"

namespace verbatim {

template <typename Entry>
class Registry {
 public:
  // Call before main(). Always returns true.
  static bool Add(std::string_view extension, Entry entry) {
    Entries().emplace(extension, std::move(entry));
    return true;
  }

  static absl::StatusOr<Entry> Find(std::string_view extension) {
    const auto found = Entries().find(extension);
    if (found != Entries().end()) return found->second;
    return BadInput("[", extension, "] is not built into this program; use //:verbatim");
  }

 private:
  static auto& Entries() {
    static auto* entries = new std::map<std::string, Entry, std::less<>>;
    return *entries;
  }
};

}  // namespace verbatim

#endif  // VERBATIM_BASE_REGISTRY_H_
