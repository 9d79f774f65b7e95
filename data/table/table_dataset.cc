#include "data/table/table_dataset.h"

#include <algorithm>
#include <numeric>

#include "base/status.h"
#include "data/copies.h"
#include "data/table/cell.h"
#include "numerics/random.h"

namespace verbatim::tables {
namespace {

absl::Status CheckClasses(const CodedColumn& label) {
  if (label.values.size() == 1) {
    return BadInput("the label has only the class ", Quoted(label.values[0]), " and needs two");
  }
  std::vector<bool> seen(label.values.size());
  for (const int64_t code : label.codes) seen[code] = true;
  const size_t unseen = std::find(seen.begin(), seen.end(), false) - seen.begin();
  if (unseen == seen.size()) return absl::OkStatus();
  return BadInput("no row has the class ", Quoted(label.values[unseen]), "; check its spelling");
}

}  // namespace

absl::StatusOr<TableDataset> TableDataset::Open(const Arrays& records,
                                                const TableOptions& options) {
  VERBATIM_ASSIGN_OR_RETURN(TableRecords table, TableRecords::FromArrays(records));
  VERBATIM_RETURN_IF_ERROR(CheckClasses(table.label));
  std::vector<int64_t> rows(table.rows);
  std::iota(rows.begin(), rows.end(), 0);
  if (options.distinct) rows = FirstOfEach(table.rows, [&](int64_t row) { return table.Key(row); });
  const int64_t count = std::ssize(rows);
  VERBATIM_ASSIGN_OR_RETURN(const SplitSizes sizes, CutSplits(count, options.fractions, "rows"));
  const numerics::Permutation permutation(
      count, {.seed = options.split_seed, .purpose = numerics::Purpose::kSplit});
  std::vector<int64_t> shuffled(count);
  for (int64_t i = 0; i < count; ++i) shuffled[i] = rows[permutation[i]];
  const std::span<const int64_t> order = shuffled;

  TableEncoding encoding(table, order.first(sizes.train), options.one_hot);
  TableDataset dataset(std::move(table), std::move(encoding));
  if (dataset.shape().numbers > kMostOneHotNumbers) {
    return BadInput("the one-hot categories make ", dataset.shape().numbers,
                    " numbers, and the limit is ", kMostOneHotNumbers,
                    "; leave out columns that identify rows, or set one_hot: false");
  }
  for (const Split split : kSplits) {
    dataset.Fill(split, order.subspan(sizes.start(split), sizes.of(split)));
  }
  return dataset;
}

TableDataset TableDataset::WithRows(const TableRecords& table) const {
  std::vector<int64_t> all(table.rows);
  std::iota(all.begin(), all.end(), 0);
  TableDataset dataset(table, encoding_);
  dataset.Fill(Split::kValidation, all);
  return dataset;
}

void TableDataset::Fill(Split split, std::span<const int64_t> records) {
  splits_.of(split) = encoding_.Encode(*table_, records);
  records_.of(split).assign(records.begin(), records.end());
}

}  // namespace verbatim::tables
