#include "data/table/sheet.h"

#include <algorithm>
#include <deque>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "data/table/cell.h"

namespace verbatim::tables {
namespace {

bool StartsWithTotal(const CsvRow& row) {
  const auto first = std::ranges::find_if_not(row.cells, &std::string_view::empty);
  const std::string key = first == row.cells.end() ? "" : NameKey(*first);
  return key == "total" || key == "totals" || key == "total:" || key == "grandtotal" ||
         key == "sum";
}

// The cells up to the last that is filled.
size_t FilledWidth(const CsvRow& row) {
  size_t width = row.cells.size();
  while (width > 0 && row.cells[width - 1].empty()) --width;
  return width;
}

}  // namespace

absl::StatusOr<Sheet> Sheet::Open(std::span<const SourceBytes> files, const TableDialect& dialect,
                                  std::span<const std::string> names) {
  if (files.empty()) return BadInput("[verbatim.table] needs a source { file { ... } } beside it");
  const std::string& mark = dialect.decimal_mark();
  if (!mark.empty() && mark != "." && mark != ",") {
    return BadInput("dialect.decimal_mark must be \".\" or \",\"");
  }
  Sheet sheet;
  sheet.dialect_ = dialect;
  sheet.lines_.resize(files.size());
  for (size_t file = 0; file < files.size(); ++file) {
    VERBATIM_ASSIGN_OR_RETURN(sheet.files_.emplace_back(), Csv::Open(files[file], dialect, names));
    size_t position = 0;
    for (const std::string_view name : sheet.files_[file]->header().cells) {
      if (!name.empty()) sheet.columns_by_key_.emplace(NameKey(name), sheet.columns_.size());
      sheet.columns_.push_back({std::string(name), file, position++});
    }
  }
  return sheet;
}

std::vector<size_t> Sheet::Matches(std::string_view name) const {
  std::vector<size_t> exact;
  std::vector<size_t> alike;
  for (auto [match, end] = columns_by_key_.equal_range(NameKey(name)); match != end; ++match) {
    (columns_[match->second].name == name ? exact : alike).push_back(match->second);
  }
  return exact.empty() ? alike : exact;
}

absl::StatusOr<SheetColumn*> Sheet::Find(std::string_view name) {
  const std::vector<size_t> matches = Matches(name);
  if (matches.size() == 1) return &columns_[matches[0]];
  if (matches.size() > 1) {
    const auto describe = [&](size_t index) {
      const SheetColumn& column = columns_[index];
      return absl::StrCat("column ", column.position + 1, " of ", files_[column.file]->name());
    };
    return BadInput("both ", describe(matches[0]), " and ", describe(matches[1]), " could be ",
                    Quoted(name), "; rename one");
  }
  std::string headers;
  for (const auto& file : files_) {
    const CsvRow& header = file->header();
    absl::StrAppend(&headers, file->name(), ":", header.line, " has");
    const size_t shown = std::min<size_t>(header.cells.size(), 50);
    for (size_t i = 0; i < shown; ++i) absl::StrAppend(&headers, " ", Quoted(header.cells[i]));
    absl::StrAppend(&headers, shown < header.cells.size() ? " and more" : "", ". ");
  }
  return BadInput("there is no column ", Quoted(name), ". ", headers,
                  "If that is not the header, set header_line, delimiter or column_names in "
                  "dialect { ... }");
}

// A row of empty cells in one file still pairs with a row of the others. False at the end.
absl::StatusOr<bool> Sheet::NextRows(std::vector<CsvRow>& rows) {
  rows.resize(files_.size());
  while (true) {
    for (size_t file = 0; file < files_.size(); ++file) {
      CsvRow& row = rows[file];
      do {
        VERBATIM_RETURN_IF_ERROR(files_[file]->Next(row));
      } while (row.cells.size() == 1 && row.blank() && files_[file]->header().cells.size() > 1);
    }
    if (!std::ranges::all_of(rows, &CsvRow::blank)) return begun_ = true;
    if (std::ranges::all_of(rows, [](const CsvRow& row) { return row.cells.empty(); }))
      return false;
    if (begun_ && first_gap_ == 0) first_gap_ = rows[0].line;
  }
}

absl::Status Sheet::CheckNoGaps() const {
  if (first_gap_ == 0 || first_gap_ > lines_[0].back()) return absl::OkStatus();
  return BadInput(files_[0]->name(), ":", first_gap_,
                  ": the row is empty; fill it in, or remove it if nothing is missing there");
}

absl::Status Sheet::CheckRows(std::span<const CsvRow> rows) const {
  for (size_t file = 0; file < rows.size(); ++file) {
    const CsvRow& row = rows[file];
    const Csv& csv = *files_[file];
    if (row.cells.empty()) {
      const size_t other = std::ranges::find_if_not(rows, &CsvRow::blank) - rows.begin();
      return BadInput(csv.name(), " ends after ", this->rows(), " rows, but ",
                      files_[other]->name(), ":", rows[other].line,
                      " has another; a source's files are joined side by "
                      "side, and need the same rows");
    }
    if (row.cells.size() < FilledWidth(csv.header()) ||
        FilledWidth(row) > csv.header().cells.size()) {
      return BadInput(csv.name(), ":", row.line, ": the row has ", row.cells.size(),
                      " cells, but the header on line ", csv.header().line, " has ",
                      csv.header().cells.size(),
                      "; mend it, or if it is a note below the table, "
                      "set dialect { footer_rows: N }");
    }
    if (row.cells == csv.header().cells) {
      return BadInput(csv.name(), ":", row.line, ": the header is repeated here; remove this row");
    }
  }
  return absl::OkStatus();
}

absl::Status Sheet::ReadRows(std::span<SheetColumn* const> chosen) {
  // Rows wait here until they are known not to be the footer.
  std::deque<std::vector<CsvRow>> waiting;
  std::vector<CsvRow> last;
  while (true) {
    VERBATIM_ASSIGN_OR_RETURN(const bool more, NextRows(waiting.emplace_back()));
    if (!more) break;
    if (std::ssize(waiting) <= dialect_.footer_rows()) continue;
    last = std::move(waiting.front());
    waiting.pop_front();
    VERBATIM_RETURN_IF_ERROR(CheckRows(last));
    for (size_t file = 0; file < last.size(); ++file) lines_[file].push_back(last[file].line);
    if (rows() * std::ssize(chosen) > kMostCells) {
      return BadInput(files_[0]->name(), ": the columns in use may have ", kMostCells,
                      " cells at most");
    }
    for (SheetColumn* column : chosen) {
      const std::vector<std::string_view>& cells = last[column->file].cells;
      const std::string_view cell = column->position < cells.size() ? cells[column->position] : "";
      const bool empty = std::ranges::find(dialect_.empty(), cell) != dialect_.empty().end();
      column->cells.push_back(empty ? "" : cell);
    }
  }
  if (last.empty()) return BadInput(files_[0]->name(), ": the table has no rows");
  if (dialect_.footer_rows() < 0 && StartsWithTotal(last[0])) {
    return BadInput(files_[0]->name(), ":", last[0].line,
                    ": the last row looks like totals; set dialect { footer_rows: 1 } to leave it "
                    "out, or 0 to keep it");
  }
  return absl::OkStatus();
}

absl::StatusOr<char> Sheet::DecimalMark(size_t file, std::span<SheetColumn* const> numbers) const {
  if (!dialect_.decimal_mark().empty()) return dialect_.decimal_mark()[0];
  // The first cell that needs a point, that needs a comma, and that either reads differently.
  std::string point;
  std::string comma;
  std::string either;
  for (const SheetColumn* column : numbers) {
    for (int64_t row = 0; column->file == file && row < rows(); ++row) {
      const std::string_view cell = column->cells[row];
      if (cell.find_first_of(".,") == std::string_view::npos) continue;
      const std::optional<double> by_point = ParseNumber(cell, '.');
      const std::optional<double> by_comma = ParseNumber(cell, ',');
      if (by_point == by_comma) continue;
      // Whoever writes commas between cells writes a point in numbers.
      const bool plain = files_[file]->delimiter() == ',' && cell.find(',') == cell.npos;
      std::string& witness = !by_point ? comma : !by_comma ? point : either;
      if (witness.empty() && !(plain && &witness == &either)) {
        witness = absl::StrCat(Place(*column, row), " has ", Quoted(cell));
      }
    }
  }
  if (!point.empty() && !comma.empty()) {
    return BadInput(comma, " with a decimal comma, but ", point, " with a point; use one of them");
  }
  if (point.empty() && comma.empty() && !either.empty()) {
    return BadInput(either,
                    ", whose mark may set apart decimals or thousands; set dialect { "
                    "decimal_mark: \".\" } or \",\"");
  }
  return !comma.empty() || (point.empty() && files_[file]->delimiter() == ';') ? ',' : '.';
}

absl::StatusOr<std::string> Sheet::DecimalMarks(std::span<SheetColumn* const> numbers) const {
  std::string marks;
  for (size_t file = 0; file < files_.size(); ++file) {
    VERBATIM_ASSIGN_OR_RETURN(const char mark, DecimalMark(file, numbers));
    marks.push_back(mark);
  }
  return marks;
}

std::string Sheet::Place(const SheetColumn& column, int64_t row) const {
  return absl::StrCat(files_[column.file]->name(), ":", lines_[column.file][row], ": column ",
                      Quoted(column.name));
}

}  // namespace verbatim::tables
