#include "data/table/propose.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <unordered_set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "data/table/cell.h"
#include "data/table/decode.h"
#include "data/table/sheet.h"

namespace verbatim::tables {
namespace {

constexpr int64_t kMostNumberedClasses = 20;
constexpr int64_t kMostCategories = 100;

struct Profile {
  bool numeric() const { return numbers > 0 && texts == 0; }

  int64_t empty = 0;
  int64_t numbers = 0;
  int64_t texts = 0;
  int64_t distinct = 0;    // Among the cells that are not empty.
  int64_t first_text = 0;  // A row.
  bool whole = true;
  bool counts_up = true;  // Each number is the last one plus 1.
  bool mixed_spellings = false;
  float least = 0;
  float most = 0;
};

Profile ProfileOf(const SheetColumn& column, char mark) {
  Profile profile;
  std::unordered_set<std::string_view> spellings;
  std::unordered_set<std::string> values;
  for (int64_t row = 0; row < std::ssize(column.cells); ++row) {
    const std::string_view cell = column.cells[row];
    if (!cell.empty() && spellings.insert(cell).second) {
      const bool added = values.insert(absl::AsciiStrToLower(CategoryText(cell, mark))).second;
      profile.mixed_spellings |= !added;
      profile.distinct += added && !IsMissingNumber(cell) ? 1 : 0;
    }
    if (IsMissingNumber(cell)) {
      ++profile.empty;
      continue;
    }
    const std::optional<float> number = ParseNumber(cell, mark);
    if (!number) {
      if (profile.texts++ == 0) profile.first_text = row;
      continue;
    }
    const bool first = profile.numbers++ == 0;
    profile.whole &= *number == std::floor(*number);
    profile.counts_up &= first || *number == profile.most + 1;
    profile.least = first ? *number : std::min(profile.least, *number);
    profile.most = first ? *number : std::max(profile.most, *number);
  }
  return profile;
}

bool MostlyNumbers(const SheetColumn& column) {
  int64_t balance = 0;
  for (const std::string_view cell : column.cells) {
    if (!IsMissingNumber(cell))
      balance += ParseNumber(cell, '.') || ParseNumber(cell, ',') ? 1 : -9;
  }
  return balance > 0;
}

bool NamedLikeId(std::string_view name) {
  const std::string lower = absl::AsciiStrToLower(name);
  return lower == "id" || lower == "index" || lower == "key" || lower.ends_with("_id") ||
         lower.ends_with(" id") || name.ends_with("Id") || name.ends_with("ID");
}

std::string Range(const Profile& profile) {
  return absl::StrCat("from ", profile.least, " to ", profile.most);
}

std::string EmptyNote(const Profile& profile) {
  return profile.empty > 0 ? absl::StrCat(", ", profile.empty, " empty") : "";
}

ColumnRemark ProposeAnswer(const SheetColumn& column, const Profile& profile, CsvTable& config) {
  const bool target =
      profile.numeric() && (!profile.whole || profile.distinct > kMostNumberedClasses);
  const bool gaps =
      target ? profile.empty > 0 : std::ranges::any_of(column.cells, &std::string_view::empty);
  if (gaps) config.set_skip_other_rows(true);
  const std::string_view note = gaps ? "; rows where it is empty are left out" : "";
  if (target) {
    config.add_targets(column.name);
    return {column.name, true, absl::StrCat("target: ", Range(profile), note)};
  }
  config.set_label(column.name);
  return {column.name, true, absl::StrCat("label: ", profile.distinct, " classes", note)};
}

ColumnRemark ProposeInput(const SheetColumn& column, const Profile& profile, CsvTable& config) {
  const auto left_out = [&](const auto&... why) {
    return ColumnRemark{column.name, false, absl::StrCat("left out: ", why...)};
  };
  const int64_t filled = profile.numbers + profile.texts;
  if (filled == 0) return left_out("it is empty");
  if (profile.distinct == 1 && (profile.empty == 0 || profile.numeric())) {
    return left_out("it has only one value");
  }
  const bool unique = profile.distinct == filled;
  if ((unique && filled > 2 &&
       (profile.numbers == 0 || (profile.numeric() && profile.counts_up))) ||
      (NamedLikeId(column.name) && profile.whole &&
       (unique || profile.distinct > kMostCategories))) {
    return left_out("it looks like an id, with ", profile.distinct, " values in ", filled, " rows");
  }
  if (profile.numeric()) {
    config.add_numbers(column.name);
    const bool codes = profile.whole && profile.distinct > 2 && profile.distinct <= 10;
    return {column.name, true,
            absl::StrCat("number: ", Range(profile), EmptyNote(profile),
                         codes ? "; if these are codes, list it under categories" : "")};
  }
  if (profile.distinct > kMostCategories || 2 * profile.distinct > std::max<int64_t>(filled, 20)) {
    return left_out("text with ", profile.distinct, " values, such as ",
                    Quoted(column.cells[profile.first_text]), ", too many for categories");
  }
  config.add_categories(column.name);
  return {column.name, true,
          absl::StrCat("category: ", profile.distinct, " values", EmptyNote(profile))};
}

}  // namespace

absl::StatusOr<TableProposal> ProposeTable(std::span<const SourceBytes> files,
                                           std::string_view label, const TableDialect& dialect) {
  VERBATIM_ASSIGN_OR_RETURN(Sheet sheet,
                            Sheet::Open(files, dialect, std::vector{std::string(label)}));
  VERBATIM_ASSIGN_OR_RETURN(const SheetColumn* const answer, sheet.Find(label));
  std::vector<SheetColumn*> columns;
  for (SheetColumn& column : sheet.columns()) columns.push_back(&column);
  VERBATIM_RETURN_IF_ERROR(sheet.ReadRows(columns));
  std::vector<SheetColumn*> numbers = columns;
  std::erase_if(numbers, [](const SheetColumn* column) { return !MostlyNumbers(*column); });
  VERBATIM_ASSIGN_OR_RETURN(const std::string marks, sheet.DecimalMarks(numbers));

  TableProposal proposal;
  CsvTable& config = proposal.config;
  if (dialect.ByteSizeLong() > 0) *config.mutable_dialect() = dialect;
  for (const SheetColumn* column : columns) {
    const Profile profile = ProfileOf(*column, marks[column->file]);
    ColumnRemark& remark = proposal.remarks.emplace_back(column->name);
    const bool stray_text = profile.texts > 0 && profile.distinct > kMostNumberedClasses &&
                            std::ranges::find(numbers, column) != numbers.end();
    if (stray_text) {
      const std::string cell = Quoted(column->cells[profile.first_text]);
      const std::string fault = absl::StrCat(
          sheet.Place(*column, profile.first_text), " has ", cell,
          " among numbers; if that means an empty cell, set dialect { empty: ", cell, " }");
      if (column == answer) return BadInput(fault);
      remark.remark = "left out: " + fault;
    } else if (column == answer) {
      remark = ProposeAnswer(*column, profile, config);
    } else if (!sheet.Find(column->name).ok()) {
      remark.remark = "left out: it has no name of its own";
    } else {
      remark = ProposeInput(*column, profile, config);
    }
    const bool coded = column == answer ? config.has_label() : !profile.numeric();
    if (remark.used && coded && profile.mixed_spellings) {
      config.set_spellings(CsvTable::MERGED);
      remark.remark += "; spellings that differ in letter case or last zeros count as one";
    }
  }
  if (config.numbers().empty() && config.categories().empty()) {
    return BadInput(files[0].name, ": beside the label, no column holds numbers or categories");
  }
  VERBATIM_ASSIGN_OR_RETURN(const DecodedTable tried,
                            DecodeTable(config, files, Answers::kRequired));
  proposal.rows = tried.records.rows;
  proposal.classes = std::ssize(tried.records.label.values);
  return proposal;
}

}  // namespace verbatim::tables
