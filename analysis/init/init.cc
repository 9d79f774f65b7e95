#include "analysis/init/init.h"

#include <algorithm>
#include <cstdint>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "analysis/init/guess.h"
#include "analysis/init/own_model.h"
#include "base/io/file.h"
#include "base/registry.h"
#include "base/status.h"
#include "base/text.h"
#include "data/chance.h"
#include "models/learner.h"
#include "numerics/corrections.h"
#include "pipeline/fetch/prepare.h"
#include "pipeline/spec/files.h"
#include "pipeline/spec/spec.h"
#include "pipeline/spec/textproto.h"

namespace verbatim {
namespace {

constexpr int64_t kValidationSample = 1000;
constexpr int64_t kLeastExamplesForTest = 20;

constexpr std::string_view kTemplate = R"(# proto-file: pipeline/spec/experiment.proto
# proto-message: verbatim.Experiment
#
# `verbatim data show` prints what the model will see, and `verbatim show --spec` every default.

description: $0
seed: 1  # Decides the initial weights and the order of examples, but not the splits.
numerics_revision: $6

model {
  $1
}

data {
$2
$7  # Paths are relative to this file. Remove a file's sha256 and size to follow its edits.
  source {
$3  }
}

training {
$4}

optimizer {
  learning_rate: $8
  schedule: COSINE_BY_EPOCH
  clip_norm: 1
  adamw { weight_decay: 0.01 }
}
$5)";

// A model and a budget that train in about a minute.
struct Recipe {
  std::string task;
  std::string model;
  int64_t batch_size = 0;
  int64_t most_steps_per_epoch = 0;
  int64_t epochs = 20;
  std::string learning_rate = "3e-3";
};

Recipe RecipeFor(const DataShape& shape) {
  if (shape.vocabulary > 0) {
    return {absl::StrCat("Next-token prediction over ", CountText(shape.vocabulary), " tokens"),
            absl::StrCat("[verbatim.gpt] { layers: 2 width: 64 heads: 4 positions: ", shape.context,
                         " }"),
            16, shape.vocabulary > 5000 ? 10 : 100};
  }
  if (shape.series > 0) {
    return {absl::StrCat("Forecasting ", shape.targets, " rows ahead from ", shape.context),
            "[verbatim.lstm] { layers: 1 width: 32 from_last_value: true }",
            16,
            100,
            30,
            "1e-2"};
  }
  if (!shape.named.empty()) return {"Learning from named arrays", "", 32, 500};
  if (shape.words > 0) {
    return {absl::StrCat("Classification of sentences into ", shape.classes, " classes"),
            "[verbatim.bert] { layers: 2 width: 64 heads: 4 dropout: 0.1 }",
            32,
            100,
            20,
            "1e-3"};
  }
  if (shape.height > 0) {
    const int64_t batch_size = std::clamp<int64_t>((1 << 17) / (shape.height * shape.width), 4, 32);
    return {absl::StrCat("Classification of ", shape.height, " x ", shape.width, " x ",
                         shape.channels, " images into ", shape.classes, " classes"),
            "[verbatim.resnet] { width: [16, 32, 64] blocks: 1 }", batch_size, 50};
  }
  return {shape.classes > 0
              ? absl::StrCat("Classification of rows into ", shape.classes, " classes")
              : absl::StrCat("Regression of ", shape.targets,
                             shape.targets == 1 ? " number" : " numbers"),
          "[verbatim.mlp] { hidden: [64, 64] }", 64, 500};
}

std::string TrainingText(const Recipe& recipe, int64_t examples) {
  const int64_t batch_size =
      std::clamp<int64_t>(examples / 8, std::min<int64_t>(examples, 2), recipe.batch_size);
  std::string text =
      absl::StrCat("  epochs: ", recipe.epochs, "\n  batch_size: ", batch_size, "\n");
  if (examples / batch_size > recipe.most_steps_per_epoch) {
    absl::StrAppend(&text, "  steps_per_epoch: ", recipe.most_steps_per_epoch,
                    "  # Remove it for all ", CountText(examples / batch_size), " batches.\n");
  }
  return text;
}

int64_t CountExamples(const Dataset& dataset) {
  return dataset.size(Split::kTrain) + dataset.size(Split::kValidation) +
         dataset.size(Split::kTest);
}

absl::StatusOr<std::string> FilesText(const std::string& spec_path, const Source& source) {
  std::string text;
  for (const SourceFile& file : source.file()) {
    VERBATIM_ASSIGN_OR_RETURN(const std::string path, RelativeTo(spec_path, file.path()));
    absl::StrAppend(&text, "    file {\n      path: ", SpecString(path), "\n      sha256: \"",
                    file.sha256(), "\"\n      size: ", file.size(), "\n    }\n");
  }
  return text;
}

struct OpenedGuess {
  std::string reader;  // Its block of the spec.
  Experiment spec;     // Resolved.
  OpenedDataset data;
};

absl::StatusOr<OpenedGuess> Open(const Guess& guess, const std::vector<std::string>& shares,
                                 const InitRequest& request, Store& store,
                                 const FetchOptions& options) {
  std::vector<std::string> lines = guess.lines;
  lines.insert(lines.end(), shares.begin(), shares.end());
  OpenedGuess opened;
  opened.reader =
      absl::StrCat("  [", guess.reader, "] {\n    ", absl::StrJoin(lines, "\n    "), "\n  }");
  Experiment spec;
  VERBATIM_RETURN_IF_ERROR(
      WithContext(ParseTextproto(opened.reader, *spec.mutable_data()), "the proposed reader"));
  for (const auto& [field, file] : PinnedFieldsOf(spec)) file->set_path(request.tokenizer);
  Source& source = *spec.mutable_data()->add_source();
  for (const std::string& path : guess.paths) source.add_file()->set_path(path);
  VERBATIM_ASSIGN_OR_RETURN(opened.spec, ResolveSpec(spec, store, options));
  VERBATIM_ASSIGN_OR_RETURN(opened.data, OpenDataset(opened.spec, store, options));
  VERBATIM_ASSIGN_OR_RETURN(const Reader reader, Registry<Reader>::Find(guess.reader));
  if (!reader.draws_splits || guess.in_time || opened.data.dataset->shape().classes == 0)
    return opened;
  opened.reader +=
      "\n  split { stratify: true }  # Each split gets the same shares of the classes.";
  opened.spec.mutable_data()->mutable_split()->set_stratify(true);
  VERBATIM_ASSIGN_OR_RETURN(opened.data, OpenDataset(opened.spec, store, options));
  return opened;
}

// With a test split, unless the examples are too few for one.
absl::StatusOr<OpenedGuess> OpenWithTest(const Guess& guess, const InitRequest& request,
                                         Store& store, const FetchOptions& options) {
  if (guess.given.test) return Open(guess, {}, request, store, options);
  absl::StatusOr<OpenedGuess> opened = Open(
      guess,
      guess.given.validation ? std::vector<std::string>{"test_fraction: 0.5  # Of the validation "
                                                        "examples, held out for `--split test`."}
                             : guess.shares,
      request, store, options);
  if (opened.ok() && CountExamples(*opened->data.dataset) >= kLeastExamplesForTest) return opened;
  return Open(guess, guess.shares_without_test, request, store, options);
}

// `model` names the graph at `path`. Its weights need not be at hand for this.
absl::Status CheckFits(Model model, const std::string& path, const Dataset& dataset) {
  SourceFile& file = *PinnedFieldsOf(model).front().file;
  file.set_name(path);
  VERBATIM_ASSIGN_OR_RETURN(std::string graph, ReadFile(path, UINT64_MAX));
  const PinnedFiles files = {
      {file.sha256(), std::make_shared<const std::string>(std::move(graph))}};
  return Learner::CountParameters(model, dataset.shape(), files).status();
}

}  // namespace

absl::StatusOr<FirstSpec> ProposeSpec(const InitRequest& request, Store& store,
                                      const FetchOptions& options) {
  Hints hints = {request.label, request.spellings};
  hints.group = request.group;
  hints.time = request.time;
  hints.date_format = request.date_format;
  OwnModel own;
  if (!request.model.empty()) {
    VERBATIM_ASSIGN_OR_RETURN(own, DescribeGraph(request.model, request.spec_path, hints));
  }
  if (!request.tokenizer.empty()) {
    VERBATIM_ASSIGN_OR_RETURN(const std::string path,
                              RelativeTo(request.spec_path, request.tokenizer));
    hints.tokenizer = absl::StrCat("tokenizer { path: ", SpecString(path), " }");
  }
  VERBATIM_ASSIGN_OR_RETURN(const Guess guess, GuessReader(request.paths, hints));
  VERBATIM_ASSIGN_OR_RETURN(OpenedGuess tried, OpenWithTest(guess, request, store, options));
  auto& [reader, resolved, opened] = tried;
  FirstSpec first;
  first.notes = guess.notes;
  std::string_view copies_line;
  const bool by_chance = ChanceExplainsRepeats(*opened.dataset);
  VERBATIM_RETURN_IF_ERROR(opened.check());
  if (!by_chance) {
    resolved.mutable_data()->set_leave_out_copies(true);
    const int64_t before = CountExamples(*opened.dataset);
    if (absl::StatusOr<OpenedDataset> distinct = OpenDataset(resolved, store, options);
        distinct.ok()) {
      opened = *std::move(distinct);
      VERBATIM_RETURN_IF_ERROR(opened.check());
      copies_line =
          "  leave_out_copies: true  # No validation or test example equals a training one.\n";
    } else {
      first.notes.emplace_back(
          "The data repeats itself so much that nothing new is left to validate on, so validation "
          "will measure only what the model has memorised");
    }
    if (const int64_t copies = before - CountExamples(*opened.dataset); copies > 0) {
      first.notes.push_back(absl::StrCat(CountText(copies), " of ", CountText(before), " examples ",
                                         copies == 1 ? "is" : "are",
                                         " left out, as copies of others"));
    }
  }

  const Dataset& dataset = *opened.dataset;
  Recipe recipe = RecipeFor(dataset.shape());
  if (!request.model.empty()) {
    recipe.model = own.block;
    recipe.epochs = own.pretrained ? 3 : recipe.epochs;
    recipe.learning_rate = own.pretrained ? "5e-5  # Low, since the model is pretrained." : "1e-3";
  }
  if (recipe.model.empty())
    return BadInput("named arrays need a model of your own; add --model FILE");
  if (own.pretrained && dataset.shape().vocabulary + dataset.shape().words > 0 &&
      guess.reader != "verbatim.tokens" && request.tokenizer.empty()) {
    return BadInput(
        "a pretrained model knows text only by its own tokens; add --tokenizer tokenizer.json");
  }
  VERBATIM_ASSIGN_OR_RETURN(const std::string files,
                            FilesText(request.spec_path, resolved.data().source(0)));
  const std::string validation =
      dataset.size(Split::kValidation) <= kValidationSample
          ? ""
          : absl::StrCat("\nvalidation { sample_size: ", kValidationSample,
                         " }  # The last one takes all.\n");
  first.text = absl::Substitute(kTemplate, SpecString(recipe.task), recipe.model, reader, files,
                                TrainingText(recipe, dataset.size(Split::kTrain)), validation,
                                numerics::kNewestRevision, copies_line, recipe.learning_rate);
  VERBATIM_ASSIGN_OR_RETURN(const Experiment spec, ParseSpec(first.text, request.spec_path));
  if (!request.model.empty())
    VERBATIM_RETURN_IF_ERROR(CheckFits(spec.model(), request.model, dataset));
  const int64_t test = dataset.size(Split::kTest);
  if (test == 0) first.notes.emplace_back("There are too few examples to hold out a test split");
  first.summary = absl::StrCat(
      recipe.task, ", with ", CountText(dataset.size(Split::kTrain)), " training",
      test > 0 ? ", " : " and ", CountText(dataset.size(Split::kValidation)), " validation",
      test > 0 ? absl::StrCat(" and ", CountText(test), " test") : "", " examples");
  return first;
}

}  // namespace verbatim
