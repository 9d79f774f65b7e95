// Files that hold a record to a line.
#ifndef VERBATIM_DATA_FORMATS_TEXT_LINES_H_
#define VERBATIM_DATA_FORMATS_TEXT_LINES_H_

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "data/dataset.h"

namespace verbatim {

// Passes each line that is not blank to `visit`, in UTF-8 and without white space at its ends, and
// gives its errors their place. The file is UTF-8, or UTF-16 with a byte order mark, and has any
// line ends.
absl::Status ForEachLine(const SourceBytes& file,
                         absl::FunctionRef<absl::Status(std::string_view)> visit);

// With "?" for every other character and for zero, and without carriage returns.
std::string AsAscii(std::string_view utf8);

}  // namespace verbatim

#endif  // VERBATIM_DATA_FORMATS_TEXT_LINES_H_
