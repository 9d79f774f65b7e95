// From the bytes of a table's file to its text.
#ifndef VERBATIM_DATA_TABLE_FILE_TEXT_H_
#define VERBATIM_DATA_TABLE_FILE_TEXT_H_

#include <string>

#include "absl/status/statusor.h"
#include "data/dataset.h"
#include "data/table/table.pb.h"

namespace verbatim::tables {

// Unpacks the file, and gives valid UTF-8 without a byte order mark or zero bytes, whose lines end
// in "\n".
absl::StatusOr<std::string> TextOfTable(const SourceBytes& file, const TableDialect& dialect);

}  // namespace verbatim::tables

#endif  // VERBATIM_DATA_TABLE_FILE_TEXT_H_
