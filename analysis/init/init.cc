#include "analysis/init/init.h"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "analysis/init/guess.h"
#include "base/status.h"
#include "base/text.h"
#include "data/chance.h"
#include "numerics/corrections.h"
#include "pipeline/fetch/prepare.h"
#include "pipeline/spec/spec.h"
#include "pipeline/spec/textproto.h"

namespace verbatim {
namespace {

constexpr int64_t kEpochs = 20;
constexpr int64_t kValidationSample = 1000;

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
  learning_rate: 3e-3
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
};

Recipe RecipeFor(const DataShape& shape) {
  if (shape.vocabulary > 0) {
    return {absl::StrCat("Next-token prediction over ", CountText(shape.vocabulary), " tokens"),
            absl::StrCat("[verbatim.gpt] { layers: 2 width: 64 heads: 4 positions: ", shape.context,
                         " }"),
            16, shape.vocabulary > 5000 ? 10 : 100};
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
  std::string text = absl::StrCat("  epochs: ", kEpochs, "\n  batch_size: ", batch_size, "\n");
  if (examples / batch_size > recipe.most_steps_per_epoch) {
    absl::StrAppend(&text, "  steps_per_epoch: ", recipe.most_steps_per_epoch,
                    "  # Remove it for all ", CountText(examples / batch_size), " batches.\n");
  }
  return text;
}

// Links are resolved in the folders alone, since the file's own name may matter to its reader.
absl::StatusOr<std::string> RelativeTo(const std::string& spec_path, const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  const auto folder_of = [&](const fs::path& file) {
    return fs::weakly_canonical(fs::absolute(file, error).parent_path(), error);
  };
  const fs::path from = folder_of(spec_path);
  const fs::path to = folder_of(path) / fs::path(path).filename();
  if (error) return BadInput(path, ": ", error.message());
  return to.lexically_proximate(from).lexically_normal().string();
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

}  // namespace

absl::StatusOr<FirstSpec> ProposeSpec(const InitRequest& request, Store& store,
                                      const FetchOptions& options) {
  VERBATIM_ASSIGN_OR_RETURN(const Guess guess,
                            GuessReader(request.paths, {request.label, request.spellings}));
  const std::string reader =
      absl::StrCat("  [", guess.reader, "] {\n    ", absl::StrJoin(guess.lines, "\n    "), "\n  }");
  Experiment spec;
  VERBATIM_RETURN_IF_ERROR(
      WithContext(ParseTextproto(reader, *spec.mutable_data()), "the proposed reader"));
  Source& source = *spec.mutable_data()->add_source();
  for (const std::string& path : guess.paths) source.add_file()->set_path(path);
  VERBATIM_ASSIGN_OR_RETURN(Experiment resolved, ResolveSpec(spec, store, options));
  VERBATIM_ASSIGN_OR_RETURN(OpenedDataset opened, OpenDataset(resolved, store, options));
  FirstSpec first;
  first.notes = guess.notes;
  std::string_view copies_line;
  if (!ChanceExplainsRepeats(*opened.dataset)) {
    resolved.mutable_data()->set_leave_out_copies(true);
    const int64_t before = CountExamples(*opened.dataset);
    if (absl::StatusOr<OpenedDataset> distinct = OpenDataset(resolved, store, options);
        distinct.ok()) {
      opened = *std::move(distinct);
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
  const Recipe recipe = RecipeFor(dataset.shape());
  VERBATIM_ASSIGN_OR_RETURN(const std::string files,
                            FilesText(request.spec_path, resolved.data().source(0)));
  const std::string validation =
      dataset.size(Split::kValidation) <= kValidationSample
          ? ""
          : absl::StrCat("\nvalidation { sample_size: ", kValidationSample,
                         " }  # The last one takes all.\n");
  first.text = absl::Substitute(kTemplate, SpecString(recipe.task), recipe.model, reader, files,
                                TrainingText(recipe, dataset.size(Split::kTrain)), validation,
                                numerics::kNewestRevision, copies_line);
  VERBATIM_RETURN_IF_ERROR(ParseSpec(first.text, request.spec_path).status());
  first.summary =
      absl::StrCat(recipe.task, ", with ", CountText(dataset.size(Split::kTrain)), " training and ",
                   CountText(dataset.size(Split::kValidation)), " validation examples");
  return first;
}

}  // namespace verbatim
