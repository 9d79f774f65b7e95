// A table's rows, looked up one by one or summed in weighted bags. The latter is the product of a
// sparse matrix with a dense one.
#ifndef VERBATIM_NUMERICS_BAGS_H_
#define VERBATIM_NUMERICS_BAGS_H_

#include <cstdint>
#include <span>

namespace verbatim::numerics {

// Bag i holds the entries from starts[i] up to starts[i + 1].
struct Bags {
  std::span<const int64_t> starts;
  const int64_t* rows;   // Each entry's row of the table.
  const float* weights;  // Each entry's; null if all are 1.
  int64_t table_rows;
  int64_t width;
};

// Either result is an FMA chain from zero over the entries that meet in it, in their order.
void SumBags(const Bags& bags, const float* table, float* out);
void SumBagsBackward(const Bags& bags, const float* grad, float* grad_table);

// Entry i names the row rows[i] of a table [table_rows, width].
struct Lookup {
  std::span<const int64_t> rows;
  int64_t table_rows;
  int64_t width;
};

void GatherRows(const Lookup& lookup, const float* table, float* out);
// Adds each entry's row of `terms` to its row of the table, in order, unless that is `skipped`.
void AddToRows(const Lookup& lookup, int64_t skipped, const float* terms, float* table);

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_BAGS_H_
