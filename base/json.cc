#include "base/json.h"

#include <string>
#include "absl/strings/str_replace.h"

namespace verbatim {

std::string JsonText(const Json& json, int indent) {
  std::string text = json.dump(indent, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
  // The library's own one-line form has no spaces, and people's scripts look for `"id": `.
  if (indent == 0) absl::StrReplaceAll({{",\n", ", "}, {"\n", ""}}, &text);
  return text + "\n";
}

}  // namespace verbatim
