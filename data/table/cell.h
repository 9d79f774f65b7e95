// What the text of one cell means.
#ifndef VERBATIM_DATA_TABLE_CELL_H_
#define VERBATIM_DATA_TABLE_CELL_H_

#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace verbatim::tables {

// Without white space, no-break spaces included, at either end.
std::string_view Trimmed(std::string_view cell);

// For a message: quoted, shortened and without control characters.
std::string Quoted(std::string_view cell);

// Two spellings of a column's name have the same key: letter case, spaces, "_" and "-" do not
// count.
std::string NameKey(std::string_view name);

// Whether the cell is empty, or is one of the usual words for a number that is not known.
bool IsMissingNumber(std::string_view cell);

// The number with the decimal mark `mark`, and perhaps with its thousands set apart. Absent if the
// cell is something else or beyond a float's range.
std::optional<double> ParseNumber(std::string_view cell, char mark);

// Rounds a column's numbers to float32, whose seven digits cannot tell apart large numbers that lie
// close together, such as the times of one hour.
class Rounding {
 public:
  float ToFloat(double number);
  // InvalidArgument, beginning with `place`, if rounding has blurred the column.
  absl::Status Check(std::string_view place) const;

 private:
  double least_ = std::numeric_limits<double>::infinity();
  double most_ = -std::numeric_limits<double>::infinity();
  double largest_error_ = 0;
};

// One spelling for those that a spreadsheet gives a category: "1.5" for "1,50", "true" for "TRUE".
std::string CategoryText(std::string_view cell, char mark);

}  // namespace verbatim::tables

#endif  // VERBATIM_DATA_TABLE_CELL_H_
