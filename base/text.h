// Putting a user's text, which may hold anything, into a terminal, a shell or TeX, where it
// must stay text. Numbers are written the same in every locale.
#ifndef VERBATIM_BASE_TEXT_H_
#define VERBATIM_BASE_TEXT_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace verbatim {

// Control characters, marks that reorder text and bytes that are no UTF-8 become escapes such as
// \x1b. Those in `keep` stay.
std::string Printable(std::string_view text, std::string_view keep = "");

// One word of a POSIX shell command.
std::string ShellWord(std::string_view text);

// For LaTeX's text mode and BibTeX's fields. Braces come out balanced.
std::string TexText(std::string_view text);

// Letters, digits, "-" and "_" alone, 64 at most, and no "-" first: safe as a file's name.
std::string FileNameFor(std::string_view name);

// Such as "11,089,920", "1.5 GiB" and "3 min 20 s".
std::string CountText(int64_t count);
std::string BytesText(uint64_t bytes);
std::string DurationText(double seconds);

// Columns set apart by two spaces. `alignment` has an 'l' or an 'r' for each.
std::string TableText(const std::vector<std::vector<std::string>>& rows,
                      std::string_view alignment);

}  // namespace verbatim

#endif  // VERBATIM_BASE_TEXT_H_
