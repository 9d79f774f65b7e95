#include "data/table/cell.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/status.h"

namespace verbatim::tables {
namespace {

constexpr std::string_view kNoBreakSpace = "\u00A0";

std::string_view TakeDigits(std::string_view& text) {
  const std::string_view digits =
      text.substr(0, std::ranges::find_if_not(text, absl::ascii_isdigit) - text.begin());
  text.remove_prefix(digits.size());
  return digits;
}

// Takes groups of three digits, each after the same separator. False if one has another length.
bool TakeThousands(std::string_view& text, char mark, std::string& plain) {
  const std::array<std::string_view, 6> separators = {
      mark == '.' ? "," : ".", " ", "'", "\u2019", kNoBreakSpace, "\u202F"};
  const auto* separator = std::ranges::find_if(
      separators, [&](std::string_view candidate) { return text.starts_with(candidate); });
  while (separator != separators.end() && absl::ConsumePrefix(&text, *separator)) {
    const std::string_view group = TakeDigits(text);
    if (group.size() != 3) return false;
    plain += group;
  }
  return true;
}

// The sign and digits at the start of `text`, as C writes them. Empty if there are none.
std::string TakeDecimal(std::string_view& text, char mark) {
  std::string plain;
  if (absl::ConsumePrefix(&text, "-") || absl::ConsumePrefix(&text, "\u2212")) {
    plain = "-";
  } else {
    absl::ConsumePrefix(&text, "+");
  }
  const std::string_view whole = TakeDigits(text);
  plain += whole.empty() ? "0" : whole;
  if (!whole.empty() && whole.size() <= 3 && whole[0] != '0' && !TakeThousands(text, mark, plain)) {
    return "";
  }
  std::string_view fraction;
  if (absl::ConsumePrefix(&text, std::string_view(&mark, 1))) fraction = TakeDigits(text);
  if (whole.empty() && fraction.empty()) return "";
  while (fraction.ends_with('0')) fraction.remove_suffix(1);
  if (!fraction.empty()) absl::StrAppend(&plain, ".", fraction);
  return plain;
}

}  // namespace

std::string_view Trimmed(std::string_view cell) {
  do {
    cell = absl::StripAsciiWhitespace(cell);
  } while (absl::ConsumePrefix(&cell, kNoBreakSpace) || absl::ConsumeSuffix(&cell, kNoBreakSpace));
  return cell;
}

std::string Quoted(std::string_view cell) {
  size_t length = std::min<size_t>(cell.size(), 60);
  while (length > 0 && length < cell.size() && (cell[length] & 0xC0) == 0x80) --length;
  return absl::StrCat("\"", absl::Utf8SafeCEscape(cell.substr(0, length)),
                      length < cell.size() ? "...\"" : "\"");
}

std::string NameKey(std::string_view name) {
  std::string key = absl::StrReplaceAll(absl::AsciiStrToLower(name), {{kNoBreakSpace, ""}});
  std::erase_if(key, [](char c) { return absl::ascii_isspace(c) || c == '_' || c == '-'; });
  return key;
}

bool IsMissingNumber(std::string_view cell) {
  constexpr std::array<std::string_view, 6> kWords = {"", "NA", "N/A", "#N/A", "NaN", "null"};
  return std::ranges::any_of(
      kWords, [&](std::string_view word) { return absl::EqualsIgnoreCase(cell, word); });
}

std::optional<double> ParseNumber(std::string_view cell, char mark) {
  // East Asian keyboards type the full-width forms of ASCII's signs and digits.
  if (absl::StrContains(cell, '\xEF')) {
    const std::string narrow = absl::StrReplaceAll(cell, {{"０", "0"},
                                                          {"１", "1"},
                                                          {"２", "2"},
                                                          {"３", "3"},
                                                          {"４", "4"},
                                                          {"５", "5"},
                                                          {"６", "6"},
                                                          {"７", "7"},
                                                          {"８", "8"},
                                                          {"９", "9"},
                                                          {"．", "."},
                                                          {"，", ","},
                                                          {"－", "-"},
                                                          {"＋", "+"}});
    if (narrow != cell) return ParseNumber(narrow, mark);
  }
  std::string plain = TakeDecimal(cell, mark);
  if (plain.empty() || !(cell.empty() || cell[0] == 'e' || cell[0] == 'E')) return std::nullopt;
  plain += cell;
  double value = 0;
  const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), value);
  if (error != std::errc() || end != plain.data() + plain.size() ||
      std::abs(value) > std::numeric_limits<float>::max()) {
    return std::nullopt;
  }
  // -0 becomes 0, and so does what would round to it.
  return static_cast<float>(value) == 0 ? 0 : value;
}

float Rounding::ToFloat(double number) {
  const auto rounded = static_cast<float>(number);
  least_ = std::min(least_, number);
  most_ = std::max(most_, number);
  largest_error_ = std::max(largest_error_, std::abs(rounded - number));
  return rounded;
}

absl::Status Rounding::Check(std::string_view place) const {
  // A range of 2^-40 of the numbers' size is the noise of a constant that was computed in float64.
  const double range = most_ - least_;
  if (range <= std::abs(most_) * 0x1p-40 || largest_error_ < range / 64) return absl::OkStatus();
  return BadInput(place, " has numbers that differ by only ", range, " around ", most_,
                  ", too little for float32 to tell them apart; subtract a constant from them");
}

std::string CategoryText(std::string_view cell, char mark) {
  if (absl::EqualsIgnoreCase(cell, "true") || absl::EqualsIgnoreCase(cell, "false")) {
    return absl::AsciiStrToLower(cell);
  }
  for (const char candidate : {mark, mark == '.' ? ',' : '.'}) {
    std::string_view rest = cell;
    std::string plain = TakeDecimal(rest, candidate);
    if (!plain.empty() && rest.empty()) return plain;
  }
  return std::string(cell);
}

}  // namespace verbatim::tables
