#include "pipeline/report/citation.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/io/url.h"
#include "base/status.h"
#include "pipeline/report/text.h"

namespace verbatim {
namespace {

std::string Plain(std::string_view text) { return Printable(text); }

// A hash has no place to break a line at, so it is given some.
std::string Typewriter(std::string_view text) {
  std::string tex;
  int digits = 0;
  for (const char c : TexText(text)) {
    digits = absl::ascii_isxdigit(c) ? digits + 1 : 0;
    if (digits > 16 && digits % 16 == 1) tex += "\\allowbreak{}";
    tex += c;
  }
  return absl::StrCat("\\texttt{", tex, "}");
}

// The facts that every format gives, with `code` around what is to be typed.
std::string Facts(const Citation& citation, std::string (*code)(std::string_view)) {
  std::string text =
      absl::StrCat("id ", code(citation.id), ", result ", code(citation.result), ", ");
  if (citation.commit.empty()) {
    text += "from an unknown commit";
  } else {
    absl::StrAppend(&text, "commit ", code(citation.commit),
                    citation.dirty ? " with uncommitted changes" : "");
  }
  absl::StrAppend(&text, "; check it with ", code(citation.command));
  if (citation.native) text += "; with its NATIVE numerics, it holds within a tolerance only";
  if (!DataIsPublic(citation.spec)) text += "; its data cannot be downloaded";
  return text;
}

// TeX allows letters alone in a macro's name, so digits are spelled out.
std::string MacroName(const Citation& citation) {
  static constexpr std::array<std::string_view, 10> kDigits = {
      "Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine"};
  std::string macro = citation.is_sweep ? "\\verbatimSweep" : "\\verbatimRun";
  bool starts_word = true;
  for (const char c : FileNameFor(citation.spec.name())) {
    if (absl::ascii_isdigit(c)) macro += kDigits[c - '0'];
    if (absl::ascii_isalpha(c)) macro += starts_word ? absl::ascii_toupper(c) : c;
    starts_word = !absl::ascii_isalpha(c);
  }
  return macro;
}

}  // namespace

absl::StatusOr<std::string> CitationText(const Citation& citation, std::string_view format) {
  const std::string& name = citation.spec.name();
  const std::string_view kind = citation.is_sweep ? "sweep " : "experiment ";
  if (format == "bibtex") {
    return absl::StrCat("@misc{verbatim-", FileNameFor(name), "-", citation.id.substr(0, 12),
                        ",\n  key = {Verbatim},\n  title = {{Verbatim ", kind, TexText(name),
                        "}},\n  note = {", citation.is_sweep ? "Sweep " : "Experiment ",
                        Facts(citation, Typewriter), "},\n}\n");
  }
  if (format == "latex") {
    return absl::StrCat("\\newcommand{", MacroName(citation), "}{Verbatim ", kind, Typewriter(name),
                        " (", Facts(citation, Typewriter), ")}\n");
  }
  if (format == "sentence") {
    return absl::StrCat("We ran the Verbatim ", kind, Printable(name),
                        citation.native ? " (" : ", which repeats bit for bit (",
                        Facts(citation, Plain), ").\n");
  }
  if (format == "json") {
    return JsonObject()
        .Add("name", JsonString(name))
        .Add("id", JsonString(citation.id))
        .Add("result", JsonString(citation.result))
        .Add("commit", JsonStringOrNull(citation.commit))
        .Add("dirty", citation.dirty ? "true" : "false")
        .Add("command", JsonString(citation.command))
        .Add("bit_for_bit", citation.native ? "false" : "true")
        .Add("data_is_public", DataIsPublic(citation.spec) ? "true" : "false")
        .Add("data_credit", JsonStringOrNull(citation.spec.data().credit()))
        .KeyPerLine();
  }
  return BadInput("--format ", format, " is none of bibtex, latex, sentence and json");
}

bool DataIsPublic(const Experiment& spec) {
  const auto has_urls = [](const Source& source) {
    return std::ranges::none_of(source.file(), [](const auto& file) {
      return std::ranges::all_of(file.url(), IsPrivateUrl);
    });
  };
  return spec.data().source().empty() || std::ranges::any_of(spec.data().source(), has_urls);
}

}  // namespace verbatim
