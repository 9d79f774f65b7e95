// A table's files side by side, as columns of text.
#ifndef VERBATIM_DATA_TABLE_SHEET_H_
#define VERBATIM_DATA_TABLE_SHEET_H_

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "data/dataset.h"
#include "data/table/csv.h"
#include "data/table/table.pb.h"

namespace verbatim::tables {

// For Reader::corrected.
inline constexpr std::string_view kCorrectedInTables =
    "told composed from decomposed spellings beyond Latin accents";

inline constexpr int64_t kMostCells = 100'000'000;

struct SheetColumn {
  std::string name;  // As in the header.
  size_t file = 0;
  size_t position = 0;
  std::vector<std::string_view> cells = {};  // They live as long as the sheet.
};

// Open it, choose columns, then read the rows.
class Sheet {
 public:
  // `names` are columns by which to know the headers.
  static absl::StatusOr<Sheet> Open(std::span<const SourceBytes> files, const TableDialect& dialect,
                                    std::span<const std::string> names);

  bool Has(std::string_view name) const { return !Matches(name).empty(); }
  // The column of exactly this name, or else the only one with its NameKey.
  absl::StatusOr<SheetColumn*> Find(std::string_view name);
  std::span<SheetColumn> columns() { return columns_; }

  // Fills in the cells of `chosen`. Blank rows and the footer are left out.
  absl::Status ReadRows(std::span<SheetColumn* const> chosen);
  int64_t rows() const { return std::ssize(lines_[0]); }

  // The line of the first file's header.
  int64_t header_line() const { return files_[0]->header().line; }

  // InvalidArgument if a row of empty cells lay between two that were read. Where the order of the
  // rows matters, leaving it out would move all that follow.
  absl::Status CheckNoGaps() const;

  // The decimal mark of each file, judged by the columns that hold numbers.
  absl::StatusOr<std::string> DecimalMarks(std::span<SheetColumn* const> numbers) const;

  // As in `loans.csv:17: column "age"`.
  std::string Place(const SheetColumn& column, int64_t row) const;

 private:
  Sheet() = default;
  std::vector<size_t> Matches(std::string_view name) const;
  absl::StatusOr<bool> NextRows(std::vector<CsvRow>& rows);
  absl::Status CheckRows(std::span<const CsvRow> rows) const;
  absl::StatusOr<char> DecimalMark(size_t file, std::span<SheetColumn* const> numbers) const;

  TableDialect dialect_;
  std::vector<std::unique_ptr<Csv>> files_;
  std::vector<SheetColumn> columns_;
  std::multimap<std::string, size_t> columns_by_key_;
  std::vector<std::vector<int64_t>> lines_;  // Of each file and row.
  int64_t first_gap_ = 0;  // The line of such a row after the first that has cells.
  bool begun_ = false;
};

}  // namespace verbatim::tables

#endif  // VERBATIM_DATA_TABLE_SHEET_H_
