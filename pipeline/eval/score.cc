#include "pipeline/eval/score.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <numeric>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "data/new_examples.h"

namespace verbatim {
namespace {

using BatchVisitor = absl::FunctionRef<absl::Status(const Arrays&, const numerics::RandomAddress&)>;

absl::Status ForEachBatch(const Experiment& spec, const Examples& examples, BatchVisitor visit) {
  const int64_t count = examples.dataset->size(examples.split);
  const int64_t size = spec.validation().batch_size() > 0
                           ? spec.validation().batch_size()
                           : spec.training().batch_size() / spec.training().shards();
  for (int64_t first = 0; first < count; first += size) {
    std::vector<int64_t> indices(std::min(size, count - first));
    std::iota(indices.begin(), indices.end(), first);
    VERBATIM_RETURN_IF_ERROR(visit(examples.dataset->Batch(examples.split, indices),
                                   {.seed = spec.seed(),
                                    .purpose = numerics::Purpose::kValidation,
                                    .item = static_cast<uint64_t>(first)}));
  }
  return absl::OkStatus();
}

// A spreadsheet would run what starts like a formula; after an apostrophe it stays text.
std::string TextCell(std::string_view text) {
  double number = 0;
  const bool formula = text.find_first_of("=+-@\t\r") == 0 && !absl::SimpleAtod(text, &number);
  std::string cell = absl::StrCat(formula ? "'" : "", text);
  if (cell.find_first_of(",;\"\t\r\n") == std::string::npos) return cell;
  return absl::StrCat("\"", absl::StrReplaceAll(cell, {{"\"", "\"\""}}), "\"");
}

// An array of a batch as one or more columns.
class Columns {
 public:
  Columns(std::string name, Array values)
      : name_(std::move(name)),
        values_(std::move(values)),
        width_(values_.shape.size() > 1 ? values_.shape[1] : 1) {}

  void AppendHeader(const Examples& examples, std::string& csv) const {
    const bool by_target =
        (name_ == "prediction" || name_ == "target") && width_ == std::ssize(examples.target_names);
    for (int64_t i = 0; i < width_; ++i) {
      const std::string part = by_target ? examples.target_names[i] : absl::StrCat(i);
      absl::StrAppend(&csv, ",", TextCell(width_ == 1 ? name_ : absl::StrCat(name_, "_", part)));
    }
  }

  void AppendRow(int64_t row, const std::vector<std::string>& classes, std::string& csv) const {
    for (int64_t i = row * width_; i < (row + 1) * width_; ++i) {
      csv += ',';
      if (values_.dtype == DType::kFloat32) {
        std::array<char, 32> digits{};
        char* const first = digits.data();
        csv.append(first, std::to_chars(first, first + 32, values_.values<float>()[i]).ptr);
        continue;
      }
      const int64_t value = values_.values<int64_t>()[i];
      const bool named =
          (name_ == "prediction" || name_ == "label") && value >= 0 && value < std::ssize(classes);
      csv += named ? TextCell(classes[value]) : absl::StrCat(value);
    }
  }

 private:
  std::string name_;
  Array values_;
  int64_t width_;
};

std::vector<Columns> ColumnsOf(const Arrays& predicted, const Arrays& batch, bool labelled) {
  std::vector<Columns> columns;
  for (const auto& [name, values] : predicted) {
    columns.emplace(name == "prediction" ? columns.begin() : columns.end(), name, values);
  }
  if (!labelled) return columns;
  if (const Array* labels = FindArray(batch, "labels", DType::kInt64, 1)) {
    columns.emplace_back("label", *labels);
  }
  if (const Array* targets = FindArray(batch, "targets", DType::kFloat32, 2)) {
    columns.emplace_back("target", *targets);
  }
  return columns;
}

}  // namespace

Examples ExamplesOf(const Dataset& dataset, Split split) {
  const auto* named = dynamic_cast<const ReadsNewExamples*>(&dataset);
  if (named == nullptr) return {&dataset, split};
  return {&dataset, split, true, named->ExampleNames(split), named->TargetNames()};
}

absl::StatusOr<Metrics> ScoreExamples(const Experiment& spec, const Examples& examples,
                                      Learner& learner) {
  Tally tally;
  const auto score = [&](const Arrays& batch, const numerics::RandomAddress& address) {
    return learner.Evaluate(batch, address, tally);
  };
  VERBATIM_RETURN_IF_ERROR(ForEachBatch(spec, examples, score));
  return learner.Summarize(tally);
}

absl::StatusOr<std::string> PredictionsCsv(const Experiment& spec, const Examples& examples,
                                           Learner& learner) {
  const std::vector<std::string> classes = examples.dataset->ClassNames();
  std::string header = "example";
  std::vector<std::string> lines;
  const auto predict = [&](const Arrays& batch, const numerics::RandomAddress& address) {
    const absl::StatusOr<Arrays> predicted = learner.Predict(batch, address);
    if (!predicted.ok()) return predicted.status();
    const std::vector<Columns> columns = ColumnsOf(*predicted, batch, examples.labelled);
    if (lines.empty()) {
      for (const Columns& column : columns) column.AppendHeader(examples, header);
    }
    for (int64_t row = 0; row < batch.begin()->second.shape[0]; ++row) {
      std::string line = examples.names.empty() ? absl::StrCat(lines.size() + 1)
                                                : TextCell(examples.names[lines.size()]);
      for (const Columns& column : columns) column.AppendRow(row, classes, line);
      lines.push_back(std::move(line));
    }
    return absl::OkStatus();
  };
  VERBATIM_RETURN_IF_ERROR(ForEachBatch(spec, examples, predict));
  std::string csv = header + "\n";
  for (const std::string& line : lines) absl::StrAppend(&csv, line, "\n");
  return csv;
}

}  // namespace verbatim
