#include "analysis/eval/eval.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <numeric>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "analysis/eval/trained_model.h"
#include "base/extension.h"
#include "base/io/file.h"
#include "base/registry.h"
#include "base/status.h"
#include "base/unicode.h"
#include "data/data.pb.h"
#include "data/dataset.h"
#include "data/new_examples.h"
#include "data/text/token_windows.h"
#include "evidence/outputs.h"
#include "pipeline/fetch/file_bytes.h"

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

absl::StatusOr<std::vector<SourceBytes>> Load(const std::string& path, const Reader& reader) {
  std::vector<SourceBytes> files;
  if (!IsFolder(path)) {
    files.push_back({path, ""});
  } else if (reader.wants_from_folder != nullptr) {
    VERBATIM_ASSIGN_OR_RETURN(const std::vector<std::string> paths,
                              ListWanted(path, [](std::string_view) { return true; }));
    for (const std::string& below : paths) {
      // New files need not lie in the folder of a class.
      if (!reader.wants_from_folder("class/" + below)) continue;
      files.push_back({absl::StrCat(absl::StripSuffix(path, "/"), "/", below), "", below});
    }
  }
  if (files.empty()) return BadInput(path, " is a folder, and this reader takes no file from it");
  uint64_t allowance = kMaxSourceBytes;
  for (SourceBytes& file : files) {
    VERBATIM_ASSIGN_OR_RETURN(file.bytes, ReadFile(file.name, allowance));
    allowance -= file.bytes.size();
  }
  return files;
}

// The records are those of data/text/character_windows.h.
absl::StatusOr<std::string> TextOf(const Arrays& records) {
  if (const Array* ascii = FindArray(records, "tokens", DType::kUint8, 1)) {
    return std::string(ascii->bytes);
  }
  const Array* indices = FindArray(records, "tokens", DType::kUint16, 1);
  const Array* characters = FindArray(records, "characters", DType::kInt64, 1);
  if (indices == nullptr || characters == nullptr) return BadInput("the reader gives no text");
  std::string text;
  for (const uint16_t index : indices->values<uint16_t>()) {
    AppendUtf8(characters->values<int64_t>()[index], text);
  }
  return text;
}

// A new text has other characters than the training data, whose numbers for them count.
absl::StatusOr<NewExamples> NewText(const Arrays& records, const Dataset& trained) {
  VERBATIM_ASSIGN_OR_RETURN(const std::string text, TextOf(records));
  VERBATIM_ASSIGN_OR_RETURN(const std::vector<int64_t> encoded, trained.tokenizer()->Encode(text));
  return NewWindows(
      trained.shape(),
      Array::Of(std::vector<uint16_t>(encoded.begin(), encoded.end()), {std::ssize(encoded)}));
}

// Examples from a file or folder that the spec does not name.
// Prepared as the examples of `trained` were, which is the dataset of `data`.
absl::StatusOr<NewExamples> ReadNewFiles(const Data& data, const Dataset& trained,
                                         const std::string& path) {
  VERBATIM_ASSIGN_OR_RETURN(const Reader reader, Registry<Reader>::Find(ChosenExtension(data)));
  const auto* reads_new = dynamic_cast<const ReadsNewExamples*>(&trained);
  if (reads_new == nullptr && !(reader.reads_files && trained.tokenizer() != nullptr)) {
    return BadInput("[", ChosenExtension(data), "] cannot read a new file; use --split");
  }
  const absl::StatusOr<std::vector<SourceBytes>> files = Load(path, reader);
  if (!files.ok()) return BadInput(files.status().message());
  if (reads_new != nullptr) return reads_new->ReadNew(*files);
  VERBATIM_ASSIGN_OR_RETURN(const Arrays records, reader.decode(data, *files));
  absl::StatusOr<NewExamples> examples = NewText(records, trained);
  VERBATIM_RETURN_IF_ERROR(WithContext(examples.status(), path));
  return examples;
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

absl::StatusOr<Evaluation> Eval(Context& context, const Recording& recording,
                                const EvalOptions& options) {
  const Experiment& spec = recording.run.spec();
  VERBATIM_ASSIGN_OR_RETURN(const TrainedModel model,
                            LoadTrainedModel(context, recording, options.device));
  NewExamples fresh;
  Examples examples = ExamplesOf(*model.data.dataset, options.split);
  if (!options.file.empty()) {
    VERBATIM_ASSIGN_OR_RETURN(fresh, ReadNewFiles(spec.data(), *model.data.dataset, options.file));
    for (const std::string& warning : fresh.warnings)
      context.Warn(absl::StrCat(options.file, ": ", warning));
    examples = {fresh.dataset.get(), Split::kValidation, fresh.labelled, fresh.names,
                examples.target_names};
  }
  Evaluation evaluation;
  evaluation.examples = examples.dataset->size(examples.split);
  if (evaluation.examples == 0) return BadInput(spec.name(), " holds out no test split");
  if (examples.labelled) {
    VERBATIM_ASSIGN_OR_RETURN(evaluation.metrics, ScoreExamples(spec, examples, *model.learner));
  } else if (options.predictions.empty()) {
    return BadInput(
        options.file,
        " has no labels or targets to score; for its predictions, add --out predictions.csv");
  }
  std::string csv;
  if (!options.predictions.empty()) {
    if (const auto& all = fresh.with_unlabelled)
      examples = {all->dataset.get(), Split::kValidation, false, all->names, examples.target_names};
    VERBATIM_ASSIGN_OR_RETURN(csv, PredictionsCsv(spec, examples, *model.learner));
  }
  VERBATIM_RETURN_IF_ERROR(model.data.check());
  if (!csv.empty())
    VERBATIM_RETURN_IF_ERROR(WriteOutput(options.predictions, Output::kPredictions, csv));
  return evaluation;
}

}  // namespace verbatim
