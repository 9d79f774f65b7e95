#include "pipeline/train/validation.h"

#include <algorithm>
#include <span>
#include <string_view>
#include <utility>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "pipeline/train/best_validation.h"
#include "pipeline/train/wire.h"

namespace verbatim {
namespace {

// The splits that a spec scores, each with the prefix of its metrics.
std::vector<std::pair<Split, std::string_view>> ScoredSplits(const Validation& validation) {
  std::vector<std::pair<Split, std::string_view>> splits = {{Split::kValidation, ""}};
  if (validation.train_split()) splits.emplace_back(Split::kTrain, "train_split_");
  if (validation.test_split()) splits.emplace_back(Split::kTest, "test_split_");
  return splits;
}

// Ranks have consecutive batches, so their lists joined in order are those of one process.
Tally Gather(const Tally& own, Communicator& communicator) {
  std::string bytes;
  for (const auto& [name, list] : own.lists()) {
    PutList<char>(name, bytes);
    PutList<double>(list, bytes);
  }
  Tally all;
  for (std::string& part : communicator.AllGather(bytes)) {
    for (ListReader lists(part); !lists.done();) {
      const std::span<char> name = lists.Next<char>();
      for (const double value : lists.Next<double>()) all.Add({name.data(), name.size()}, value);
    }
  }
  return all;
}

absl::StatusOr<Metrics> Score(const Plan& plan, int64_t step, const Dataset& dataset, Split split,
                              Learner& learner, Communicator* communicator, const Shares& shares) {
  const std::vector<int64_t> examples = plan.ValidationExamples(step, split);
  const int64_t size = plan.validation_batch_size();
  const int64_t batches = (std::ssize(examples) + size - 1) / size;
  const int rank = communicator == nullptr ? 0 : communicator->rank();
  Tally tally;
  for (int64_t i = shares.FirstItemOf(rank, batches); i < shares.FirstItemOf(rank + 1, batches);
       ++i) {
    const int64_t first = i * size;
    const auto batch =
        std::span(examples).subspan(first, std::min(size, std::ssize(examples) - first));
    // No step in the address: every validation draws the same numbers.
    VERBATIM_RETURN_IF_ERROR(learner.Evaluate(dataset.Batch(split, batch),
                                              {.seed = plan.spec().seed(),
                                               .purpose = numerics::Purpose::kValidation,
                                               .item = static_cast<uint64_t>(first)},
                                              tally));
  }
  return learner.Summarize(communicator != nullptr ? Gather(tally, *communicator) : tally);
}

}  // namespace

absl::StatusOr<Metrics> Validate(const Plan& plan, int64_t step, const Dataset& dataset,
                                 Learner& learner, Communicator* communicator,
                                 const Shares& shares) {
  Metrics metrics;
  for (const auto& [split, prefix] : ScoredSplits(plan.spec().validation())) {
    VERBATIM_ASSIGN_OR_RETURN(const Metrics own,
                              Score(plan, step, dataset, split, learner, communicator, shares));
    for (const auto& [name, value] : own) metrics.emplace_back(absl::StrCat(prefix, name), value);
  }
  return metrics;
}

absl::Status CheckMetricNames(const Experiment& spec, const Learner& learner) {
  std::vector<std::string> names;
  for (const auto& [split, prefix] : ScoredSplits(spec.validation())) {
    for (const auto& [name, value] : learner.Summarize(Tally())) {
      names.push_back(absl::StrCat(prefix, name));
    }
  }
  const auto check = [&](std::string_view field, bool given, const std::string& name) {
    if (!given || std::ranges::count(names, name) > 0) return absl::OkStatus();
    return BadInput(field, " must be one of this model's: ", absl::StrJoin(names, ", "));
  };
  VERBATIM_RETURN_IF_ERROR(check("target.metric", spec.has_target(), spec.target().metric()));
  VERBATIM_RETURN_IF_ERROR(check("stop_at.metric", spec.has_stop_at(), spec.stop_at().metric()));
  return check("the metric of validation.keep_best", spec.validation().has_keep_best(),
               MetricOf(spec.validation().keep_best()));
}

}  // namespace verbatim
