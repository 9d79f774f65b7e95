#include "pipeline/run/leader.h"

#include <cstddef>
#include <exception>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/safetensors.h"
#include "base/status.h"

namespace verbatim {

Leader::~Leader() {
  // After an exception the others may be anywhere in a step, and the job has to be ended.
  if (std::uncaught_exceptions() == 0) Tell(Order::kEnd);
}

absl::Status Leader::Begin(const RunInfo& run, const Dataset& dataset, std::string start_weights) {
  if (group_ != nullptr) {
    std::string bytes =
        Announcement{run.id(), run.code(), profile_, run.spec().SerializeAsString()}.Encode();
    group_->Broadcast(bytes);
  }
  const absl::StatusOr<Arrays> weights = ShareStartWeights(group_, std::move(start_weights));
  auto trainer = !weights.ok() ? weights.status()
                               : Trainer::Create(run.spec(), dataset, {group_, &timer_, &*weights});
  VERBATIM_RETURN_IF_ERROR(group_ == nullptr ? trainer.status()
                                             : Muster(*group_, trainer.status()));
  trainer_ = *std::move(trainer);
  timer_.StartClock();
  return absl::OkStatus();
}

absl::Status Leader::ShareState() {
  if (group_ == nullptr) return absl::OkStatus();
  Tell(Order::kRestore, trainer_->curve().SerializeAsString());
  std::string state = SafetensorsFile(trainer_->State()).Bytes();
  group_->Broadcast(state);
  return Muster(*group_, absl::OkStatus());
}

absl::Status Leader::Step(const std::function<void()>& updated) {
  Tell(Order::kStep);
  absl::Status status = trainer_->Step(updated);
  if (!status.ok() && group_ != nullptr) group_->FailTogether(status.message());
  return status;
}

absl::StatusOr<std::vector<RankProfile>> Leader::Report(std::string_view state) {
  std::vector<RankProfile> profiles = {timer_.Profile(0)};
  if (group_ == nullptr) return profiles;
  Tell(Order::kReport);
  const std::vector<std::string> answers = group_->AllGather("");
  for (size_t rank = 1; rank < answers.size(); ++rank) {
    const std::string_view answer = answers[rank];
    if (!answer.starts_with(state) ||
        !profiles.emplace_back().ParseFromString(answer.substr(kDigestDigits))) {
      return absl::DataLossError(absl::StrCat(
          "NOT REPRODUCED: after step ", trainer_->steps_done(), ", rank ", rank,
          " has another state than rank 0, so nothing is saved; suspect a host's memory"));
    }
  }
  return profiles;
}

void Leader::Tell(Order order, std::string_view more) {
  if (group_ == nullptr) return;
  std::string bytes(1, static_cast<char>(order));
  bytes += more;
  group_->Broadcast(bytes);
}

}  // namespace verbatim
