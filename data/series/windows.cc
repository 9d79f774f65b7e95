#include "data/series/windows.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "base/status.h"
#include "data/splits.h"
#include "data/standardize.h"

namespace verbatim {
namespace {

class Windows final : public Dataset {
 public:
  Windows(const Array& values, const WindowSizes& sizes)
      : unscaled_(values),
        series_(values.shape[1]),
        context_(sizes.context),
        horizon_(sizes.horizon) {
    rows_.train = sizes.train_rows;
    rows_.validation = sizes.validation_rows;
    rows_.test = values.shape[0] - rows_.train - rows_.validation;
    std::vector<int64_t> training(rows_.train);
    std::iota(training.begin(), training.end(), 0);
    const Scaling scaling = Standardize(values, training);
    for (const float value : values.values<float>()) {
      const size_t column = values_.size() % series_;
      values_.push_back((value - scaling.offset[column]) * scaling.scale[column]);
    }
  }

  DataShape shape() const override {
    return {.context = context_, .targets = horizon_, .series = series_};
  }

  int64_t size(Split split) const override {
    return std::max<int64_t>(0, rows_.of(split) - context_ - horizon_ + 1);
  }

  Arrays Batch(Split split, std::span<const int64_t> examples) const override {
    std::vector<float> history;
    std::vector<float> targets;
    history.reserve(examples.size() * context_ * series_);
    for (const int64_t example : examples) {
      const float* first = &values_[(rows_.start(split) + example) * series_];
      history.insert(history.end(), first, first + (context_ * series_));
      for (int64_t ahead = 1; ahead <= horizon_; ++ahead) {
        targets.push_back(first[((context_ + ahead) * series_) - 1]);
      }
    }
    const int64_t count = std::ssize(examples);
    return {{"history", Array::Of(std::move(history), {count, context_, series_})},
            {"targets", Array::Of(std::move(targets), {count, horizon_})}};
  }

  std::string ExampleKey(Split split, int64_t example) const override {
    const size_t row = series_ * sizeof(float);
    return std::string(
        unscaled_.bytes.substr((rows_.start(split) + example) * row, (context_ + horizon_) * row));
  }

 private:
  Array unscaled_;
  int64_t series_;
  int64_t context_;
  int64_t horizon_;
  SplitSizes rows_;
  std::vector<float> values_;
};

}  // namespace

Arrays SeriesRecords(std::vector<float> values, int64_t series) {
  const int64_t rows = std::ssize(values) / series;
  return {{"values", Array::Of(std::move(values), {rows, series})}};
}

absl::StatusOr<std::unique_ptr<Dataset>> OpenWindows(const Arrays& records,
                                                     const WindowSizes& sizes) {
  const Array* values = FindArray(records, "values", DType::kFloat32, 2);
  if (values == nullptr || values->shape[1] == 0) return BadInput("the records hold no series");
  if (sizes.train_rows + sizes.validation_rows > values->shape[0]) {
    return BadInput("train_rows and validation_rows add up to ",
                    sizes.train_rows + sizes.validation_rows, ", but there are only ",
                    values->shape[0], " rows");
  }
  if (std::min(sizes.train_rows, sizes.validation_rows) < sizes.context + sizes.horizon) {
    return BadInput("train_rows and validation_rows must each hold a context and a horizon, ",
                    sizes.context + sizes.horizon, " rows");
  }
  return std::make_unique<Windows>(*values, sizes);
}

}  // namespace verbatim
