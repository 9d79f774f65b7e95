#include "pipeline/train/model_state.h"

#include <algorithm>
#include <string>
#include <utility>

#include "base/status.h"
#include "pipeline/train/state.h"

namespace verbatim {
namespace {

std::string RowsName(std::string_view prefix, const Parameter& table) {
  return absl::StrCat(prefix, table.name, ".rows");
}

std::string ValuesName(std::string_view prefix, const Parameter& table) {
  return absl::StrCat(prefix, table.name, ".values");
}

}  // namespace

ModelState::ModelState(const Learner& learner)
    : dense_(learner.parameters().begin(), learner.parameters().end()) {
  dense_.insert(dense_.end(), learner.buffers().begin(), learner.buffers().end());
  for (const Parameter& table : learner.tables()) tables_.push_back({table, {}});
}

void ModelState::NoteUpdate(const Gradient& gradient) {
  for (size_t i = 0; i < tables_.size(); ++i) {
    tables_[i].changed.insert(gradient.by_table[i].rows.begin(), gradient.by_table[i].rows.end());
  }
}

void ModelState::Export(std::string_view prefix, Arrays& arrays) const {
  AddViews(dense_, prefix, arrays);
  for (const auto& [table, changed] : tables_) {
    const int64_t count = std::ssize(changed);
    const int64_t width = table.shape[1];
    std::vector<float> values;
    values.reserve(count * width);
    for (const int64_t row : changed) {
      const std::span<const float> part = table.values.subspan(row * width, width);
      values.insert(values.end(), part.begin(), part.end());
    }
    arrays.emplace(RowsName(prefix, table),
                   Array::Of(std::vector(changed.begin(), changed.end()), {count}));
    arrays.emplace(ValuesName(prefix, table), Array::Of(std::move(values), {count, width}));
  }
}

absl::Status ModelState::Check(const Arrays& arrays, std::string_view prefix) const {
  for (const auto& [table, changed] : tables_) {
    const Array* rows = FindArray(arrays, RowsName(prefix, table), DType::kInt64, 1);
    const auto in_range = [&](int64_t row) { return row >= 0 && row < table.shape[0]; };
    if (rows == nullptr || !std::ranges::all_of(rows->values<int64_t>(), in_range)) {
      return BadInput("the spec needs an int64 tensor ", RowsName(prefix, table),
                      " of numbers below ", table.shape[0], ", and there is none");
    }
    VERBATIM_RETURN_IF_ERROR(CheckArray(arrays, ValuesName(prefix, table), DType::kFloat32,
                                        {rows->shape[0], table.shape[1]}));
  }
  return CheckArrays(arrays, prefix, dense_);
}

void ModelState::Import(const Arrays& arrays, std::string_view prefix) {
  Assign(arrays, prefix, dense_);
  for (auto& [table, changed] : tables_) {
    const int64_t width = table.shape[1];
    const float* values = arrays.at(ValuesName(prefix, table)).values<float>().data();
    for (const int64_t row : arrays.at(RowsName(prefix, table)).values<int64_t>()) {
      std::copy_n(values, width, &table.values[row * width]);
      values += width;
      changed.insert(row);
    }
  }
}

absl::Status ModelState::Load(const Arrays& weights) {
  VERBATIM_RETURN_IF_ERROR(Check(weights, ""));
  Arrays own;
  Export("", own);
  for (const auto& [name, array] : weights) {
    if (!own.contains(name)) return BadInput("the spec's model has no tensor ", name);
  }
  Import(weights, "");
  return absl::OkStatus();
}

}  // namespace verbatim
