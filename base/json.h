// Writing JSON with nlohmann's library. Keys keep their order, and what is not finite is null.
#ifndef VERBATIM_BASE_JSON_H_
#define VERBATIM_BASE_JSON_H_

#include <optional>
#include <string>
#include <string_view>

#include "nlohmann/json.hpp"

namespace verbatim {

using Json = nlohmann::ordered_json;

template <typename T>
Json OrNull(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}
inline Json OrNull(std::string_view text) { return text.empty() ? Json() : Json(text); }
template <typename T>
Json OnlyIf(bool present, const T& value) {
  return present ? Json(value) : Json();
}

// On one line, or with an `indent` on many; either ends with a line break. It is ASCII, so a user's
// text cannot steer a terminal.
std::string JsonText(const Json& json, int indent = 0);

}  // namespace verbatim

#endif  // VERBATIM_BASE_JSON_H_
