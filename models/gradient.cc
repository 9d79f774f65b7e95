#include "models/gradient.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "numerics/kernels.h"
#include "numerics/parallel.h"
#include "numerics/reduce.h"
#include "numerics/routines.h"

namespace verbatim {
namespace {

void AddTo(numerics::Kernels& kernels, std::span<float> sum, std::span<const float> other) {
  kernels.Map({numerics::Formula::kAdd, std::ssize(sum), sum.data(), sum.data(), other.data()});
}

}  // namespace

TableRows MergeRows(std::span<const int64_t> rows, std::span<const float> terms) {
  if (rows.empty()) return {};
  const int64_t width = std::ssize(terms) / std::ssize(rows);
  std::vector<std::pair<int64_t, int64_t>> sorted(rows.size());
  for (int64_t i = 0; i < std::ssize(rows); ++i) sorted[i] = {rows[i], i};
  std::ranges::sort(sorted);
  TableRows merged;
  std::vector<int64_t> starts;
  for (int64_t i = 0; i < std::ssize(sorted); ++i) {
    if (i > 0 && sorted[i].first == sorted[i - 1].first) continue;
    merged.rows.push_back(sorted[i].first);
    starts.push_back(i);
  }
  starts.push_back(std::ssize(sorted));
  merged.values.resize(merged.rows.size() * width);
  numerics::ParallelRanges(std::ssize(merged.rows), width, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      float* sum = &merged.values[row * width];
      for (int64_t i = starts[row]; i < starts[row + 1]; ++i) {
        numerics::ActiveRoutines().add(width, sum, &terms[sorted[i].second * width], sum);
      }
    }
  });
  return merged;
}

void AddTo(Gradient& sum, const Gradient& other) {
  sum.loss_sum += other.loss_sum;
  sum.terms += other.terms;
  for (size_t i = 0; i < sum.by_parameter.size(); ++i) {
    AddTo(*sum.kernels, sum.by_parameter[i], other.by_parameter[i]);
  }
  for (size_t i = 0; i < sum.by_table.size(); ++i) {
    TableRows& both = sum.by_table[i];
    const TableRows& more = other.by_table[i];
    both.rows.insert(both.rows.end(), more.rows.begin(), more.rows.end());
    both.values.insert(both.values.end(), more.values.begin(), more.values.end());
    both = MergeRows(both.rows, both.values);
  }
  AddTo(*sum.kernels, sum.buffer_changes, other.buffer_changes);
}

double Norm(const Gradient& gradient) {
  const std::vector<std::span<const float>> parts(gradient.by_parameter.begin(),
                                                  gradient.by_parameter.end());
  double squares = gradient.kernels->SumSquares(parts);
  for (const TableRows& part : gradient.by_table) {
    const std::span<const float> values = part.values;
    squares += numerics::SumSquares({&values, 1});
  }
  return std::sqrt(squares) / static_cast<double>(gradient.terms);
}

}  // namespace verbatim
