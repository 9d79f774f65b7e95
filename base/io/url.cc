#include "base/io/url.h"

#include <algorithm>
#include <cstddef>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace verbatim {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kAfterScheme = "://";
constexpr std::string_view kMark = "#secrets-removed";

bool InScheme(char c) { return absl::ascii_isalnum(c) || c == '+' || c == '-' || c == '.'; }

// With its "://". libcurl takes a URL without one, too.
std::string_view SchemeOf(std::string_view url) {
  const size_t length = std::ranges::find_if_not(url, InScheme) - url.begin();
  return url.substr(length).starts_with(kAfterScheme) ? url.substr(0, length + kAfterScheme.size())
                                                      : "";
}

// `rest` follows the scheme. A parser would not do: the URL that it rejects, such as one with a
// bare slash in its password, is the very one that a message then quotes.
std::string_view FromHost(std::string_view rest) {
  const std::string_view authority = rest.substr(0, rest.find_first_of("/?#"));
  if (const size_t at = authority.rfind('@'); at != kNowhere) return rest.substr(at + 1);
  const size_t colon = authority.find(':');
  const bool is_host = colon == kNowhere || authority.starts_with('[') ||
                       std::ranges::all_of(authority.substr(colon + 1), absl::ascii_isdigit);
  return is_host || !absl::StrContains(rest, '@') ? rest : rest.substr(rest.rfind('@') + 1);
}

// Whether a URL begins here: with its scheme, or as the value of an override.
bool BeginsUrl(std::string_view before, std::string_view rest) {
  if (!InScheme(rest.front()) || (!before.empty() && InScheme(before.back()))) return false;
  return !SchemeOf(rest).empty() || before.ends_with("url=");
}

}  // namespace

std::string PublicUrl(std::string_view url) {
  const std::string_view scheme = SchemeOf(url);
  std::string_view place = FromHost(url.substr(scheme.size()));
  place = place.substr(0, place.find_first_of("?#"));
  return absl::StrCat(scheme, place, scheme.size() + place.size() < url.size() ? kMark : "");
}

bool IsPrivateUrl(std::string_view url) { return PublicUrl(url).ends_with(kMark); }

std::string WithPublicUrls(std::string_view text) {
  std::string clean;
  while (!text.empty()) {
    if (!BeginsUrl(clean, text)) {
      clean += text.front();
      text.remove_prefix(1);
      continue;
    }
    // A password may hold an apostrophe, so one ends only the URL that one has opened.
    std::string_view url =
        text.substr(0, text.find_first_of(clean.ends_with('\'') ? " \t\n\"'" : " \t\n\""));
    // What follows a URL that is already clean, such as a colon, belongs to the sentence.
    if (const size_t mark = url.find(kMark); mark != kNowhere) {
      url = url.substr(0, mark + kMark.size());
    }
    clean += PublicUrl(url);
    text.remove_prefix(url.size());
  }
  return clean;
}

}  // namespace verbatim
