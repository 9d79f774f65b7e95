#include "pipeline/run/start_from.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "data/chance.h"
#include "data/copies.h"
#include "data/splits.h"
#include "models/learner.h"
#include "models/name_pattern.h"
#include "pipeline/fetch/prepare.h"
#include "pipeline/run/stored_runs.h"

namespace verbatim {
namespace {

using Names = std::vector<std::string>;

struct Numbering {
  std::string_view what;
  Names (*names)(const Dataset& dataset);
  void (*add_one)(DataShape& shape);
};

Names TokenNames(const Dataset& dataset) {
  if (dataset.tokenizer() == nullptr) return {};
  Names names(dataset.shape().vocabulary);
  for (int64_t i = 0; i < std::ssize(names); ++i)
    names[i] = dataset.tokenizer()->Decode(std::array{i});
  return names;
}

void AddInput(DataShape& shape) {
  if (shape.words > 0) ++shape.words;
  if (shape.numbers > 0) ++shape.numbers;
  for (int64_t& values : shape.categories) ++values;
}

constexpr auto kNumberings = std::to_array<Numbering>({
    {"tokens", TokenNames, [](DataShape& shape) { ++shape.vocabulary; }},
    {"classes", [](const Dataset& dataset) { return dataset.ClassNames(); },
     [](DataShape& shape) { ++shape.classes; }},
    {"inputs", [](const Dataset& dataset) { return dataset.InputNames(); }, AddInput},
});

// The tensors that follow a numbering are those that would grow with it. A graph cannot grow, so
// there they are those with a dimension of its size, or failing that all.
absl::StatusOr<Names> TensorsTakenOver(const Experiment& spec, DataShape shape,
                                       const Numbering& numbering, int64_t size,
                                       const PinnedFiles& files) {
  VERBATIM_ASSIGN_OR_RETURN(auto shapes, Learner::ParameterShapes(spec.model(), shape, files));
  if (files.empty()) {
    numbering.add_one(shape);
    const auto grown = Learner::ParameterShapes(spec.model(), shape, files);
    std::erase_if(shapes, [&](const auto& tensor) {
      return grown.ok() && grown->contains(tensor.first) &&
             grown->at(tensor.first) == tensor.second;
    });
  } else {
    const auto lacks_size = [&](const auto& tensor) {
      return std::ranges::count(tensor.second, size) == 0;
    };
    if (!std::ranges::all_of(shapes, lacks_size)) std::erase_if(shapes, lacks_size);
  }
  Names tensors;
  for (const auto& [name, sizes] : shapes) {
    if (!MatchesAny(name, spec.start_from().except())) tensors.push_back(name);
  }
  return tensors;
}

absl::Status CheckNumbersMeanTheSame(const Experiment& spec, const Dataset& dataset,
                                     const Experiment& parent, Store& store,
                                     const FetchOptions& fetch) {
  OpenedDataset parents;
  VERBATIM_ASSIGN_OR_RETURN(const PinnedFiles files,
                            LoadModelFiles(spec, /*start=*/false, store, fetch));
  for (const Numbering& numbering : kNumberings) {
    const Names ours = numbering.names(dataset);
    if (ours.empty()) continue;
    VERBATIM_ASSIGN_OR_RETURN(
        const Names tensors,
        TensorsTakenOver(spec, dataset.shape(), numbering, std::ssize(ours), files));
    if (tensors.empty()) continue;
    if (parents.dataset == nullptr) {
      absl::StatusOr<OpenedDataset> opened = OpenDataset(parent, store, fetch);
      if (!opened.ok()) {
        return WithContext(opened.status(),
                           absl::StrCat("start_from needs the data of ", parent.name(),
                                        " to compare its ", numbering.what));
      }
      parents = *std::move(opened);
      VERBATIM_RETURN_IF_ERROR(parents.check());
    }
    const Names theirs = numbering.names(*parents.dataset);
    const auto [our, their] = std::ranges::mismatch(ours, theirs);
    if (our == ours.end() || their == theirs.end()) continue;
    return BadInput("start_from: ", parent.name(), " was trained on other ", numbering.what,
                    ", with \"", absl::Utf8SafeCEscape(*their), "\" where this data has \"",
                    absl::Utf8SafeCEscape(*our), "\"; use data with the same ", numbering.what,
                    ", or start these afresh: except: [\"", absl::StrJoin(tensors, "\", \""),
                    "\"]");
  }
  return absl::OkStatus();
}

absl::Status CheckHeldOutIsUnseen(const Experiment& spec, const Dataset& dataset,
                                  Experiment earlier, Store& store, FetchOptions fetch) {
  const bool same_records = earlier.data().records_sha256() == spec.data().records_sha256();
  fetch.offline = true;
  absl::StatusOr<OpenedDataset> theirs = OpenDataset(earlier, store, fetch);
  if (!theirs.ok() && same_records) {
    *earlier.mutable_data()->mutable_source() = spec.data().source();
    theirs = OpenDataset(earlier, store, fetch);
  }
  if (!theirs.ok()) return absl::OkStatus();
  for (const Split split : {Split::kValidation, Split::kTest}) {
    std::vector<int64_t> seen = CopiesIn(dataset, split, *theirs->dataset);
    VERBATIM_RETURN_IF_ERROR(theirs->check());
    if (seen.empty()) continue;
    const std::vector<int64_t> own = CopiesIn(dataset, split, dataset);
    std::erase_if(seen, [&](int64_t example) { return std::ranges::binary_search(own, example); });
    // Two corpora may well share a stock phrase or a line of dashes.
    const bool coincidence = !same_records && (100 * std::ssize(seen) < dataset.size(split) ||
                                               ChanceExplainsRepeats(dataset));
    if (seen.empty() || coincidence) continue;
    return BadInput("start_from: ", earlier.name(), " was trained on ", seen.size(), " of the ",
                    dataset.size(split), " ", SplitName(split),
                    " examples, so they are not held out; ",
                    same_records ? "split the data as it did, with the same split_seed and shares"
                                 : "remove its examples from this data");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckParent(const Experiment& spec, Store& store, const FetchOptions& fetch) {
  absl::StatusOr<RunInfo> earlier = FindRunOfResult(store, spec.start_from().result());
  if (!earlier.ok()) return absl::OkStatus();
  VERBATIM_ASSIGN_OR_RETURN(const OpenedDataset data, OpenDataset(spec, store, fetch));
  absl::Status status = CheckNumbersMeanTheSame(spec, *data.dataset, earlier->spec(), store, fetch);
  // A result is part of its child's id, so this chain has no circle.
  while (status.ok() && earlier.ok()) {
    status = CheckHeldOutIsUnseen(spec, *data.dataset, earlier->spec(), store, fetch);
    if (!earlier->spec().start_from().has_result()) break;
    earlier = FindRunOfResult(store, earlier->spec().start_from().result());
  }
  // Damaged data could cause a refusal, or hide one.
  VERBATIM_RETURN_IF_ERROR(data.check());
  return status;
}

}  // namespace verbatim
