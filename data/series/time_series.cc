// The reader of time series in tables.
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/registry.h"
#include "base/status.h"
#include "data/series/time_series.pb.h"
#include "data/series/windows.h"
#include "data/table/cell.h"
#include "data/table/sheet.h"

namespace verbatim {
namespace {

absl::StatusOr<Arrays> Decode(const Data& data, std::span<const SourceBytes> files) {
  if (files.empty()) return BadInput("[verbatim.time_series] needs a source { file { ... } }");
  const TimeSeries& config = data.GetExtension(time_series);
  const std::vector<std::string> names(config.series().begin(), config.series().end());
  VERBATIM_ASSIGN_OR_RETURN(auto sheet, tables::Sheet::Open(files, config.dialect(), names));
  std::vector<tables::SheetColumn*> columns;
  for (const std::string& name : names) {
    VERBATIM_ASSIGN_OR_RETURN(tables::SheetColumn* const column, sheet.Find(name));
    if (std::ranges::count(columns, column) > 0) {
      return BadInput("data.time_series.series names ", tables::Quoted(name), " twice");
    }
    columns.push_back(column);
  }
  VERBATIM_RETURN_IF_ERROR(sheet.ReadRows(columns));
  VERBATIM_RETURN_IF_ERROR(sheet.CheckNoGaps());
  VERBATIM_ASSIGN_OR_RETURN(const std::string marks, sheet.DecimalMarks(columns));
  std::vector<float> values;
  std::vector<tables::Rounding> roundings(columns.size());
  for (int64_t row = 0; row < sheet.rows(); ++row) {
    for (const tables::SheetColumn* column : columns) {
      const std::optional<double> value =
          tables::ParseNumber(column->cells[row], marks[column->file]);
      if (!value) {
        return BadInput(sheet.Place(*column, row), " has ", tables::Quoted(column->cells[row]),
                        ", but a series needs a number in every row; fill it in");
      }
      values.push_back(roundings[values.size() % columns.size()].ToFloat(*value));
    }
  }
  for (size_t i = 0; i < columns.size(); ++i)
    VERBATIM_RETURN_IF_ERROR(roundings[i].Check(sheet.Place(*columns[i], 0)));
  return SeriesRecords(std::move(values), std::ssize(columns));
}

absl::StatusOr<std::unique_ptr<Dataset>> Open(const Data& data, const Arrays& records,
                                              uint64_t /*split_seed*/) {
  const TimeSeries& config = data.GetExtension(time_series);
  return OpenWindows(
      records, {config.context(), config.horizon(), config.train_rows(), config.validation_rows()});
}

const bool kRegistered = Registry<Reader>::Add("verbatim.time_series", {Decode, Open});

}  // namespace
}  // namespace verbatim
