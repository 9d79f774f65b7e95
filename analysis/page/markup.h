#ifndef VERBATIM_ANALYSIS_PAGE_MARKUP_H_
#define VERBATIM_ANALYSIS_PAGE_MARKUP_H_

#include <string>
#include <string_view>

#include "absl/strings/str_replace.h"
#include "base/text.h"

namespace verbatim::page {

// Any bytes as text of HTML or XML, in an element or a quoted attribute. Of the control characters,
// only those in `keep` stay.
inline std::string Escaped(std::string_view text, std::string_view keep = "") {
  return absl::StrReplaceAll(Printable(text, keep), {{"&", "&amp;"},
                                                     {"<", "&lt;"},
                                                     {">", "&gt;"},
                                                     {"\"", "&quot;"},
                                                     {"'", "&#39;"},
                                                     // XML has no such characters.
                                                     {"\xef\xbf\xbe", "\ufffd"},
                                                     {"\xef\xbf\xbf", "\ufffd"}});
}

}  // namespace verbatim::page

#endif  // VERBATIM_ANALYSIS_PAGE_MARKUP_H_
