// What a command that trains does on the ranks above 0.

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/match.h"
#include "base/status.h"
#include "pipeline/cli/commands.h"
#include "pipeline/cli/energy_flags.h"
#include "pipeline/cli/invocation.h"
#include "pipeline/cli/subject.h"
#include "pipeline/run/follower.h"
#include "pipeline/team/local_ranks.h"

namespace verbatim {
namespace {

// What this rank's own arguments mean: the experiment with rank 0's id, or else the first.
absl::StatusOr<Experiment> OwnSpec(Invocation& call, std::string_view id,
                                   const Experiment& announced) {
  // It has rank 0's arguments, but a pipe cannot be read twice, and a file may have changed since.
  if (LocalRanks::StartedThisProcess()) return announced;
  std::optional<absl::StatusOr<Experiment>> first;
  for (const std::string& word : call.arguments().words()) {
    // Only rank 0's store may know an id.
    if (LooksLikeId(word) && (absl::StartsWithIgnoreCase(id, word) || !call.Overrides().empty())) {
      return announced;
    }
    absl::StatusOr<Subject> subject = LoadSubject(call, word, call.Overrides());
    const absl::Status status = subject.ok() ? Identify(call, *subject) : subject.status();
    if (status.ok() && subject->id == id) return std::move(subject->spec);
    if (!first || (first->ok() && !status.ok())) {
      first = status.ok() ? absl::StatusOr<Experiment>(subject->spec) : status;
    }
  }
  return *std::move(first);
}

}  // namespace

void FollowCommand(absl::StatusOr<Invocation>& call, Group& group) {
  CatchStopSignals();
  Follow(group, [&](std::string_view id, const Experiment& spec) -> absl::StatusOr<Assignment> {
    VERBATIM_RETURN_IF_ERROR(call.status());
    Assignment own;
    VERBATIM_ASSIGN_OR_RETURN(own.spec, OwnSpec(*call, id, spec));
    VERBATIM_ASSIGN_OR_RETURN(own.store, call->OpenStore());
    own.device = call->device();
    own.fetch = call->fetch();
    own.fetch.progress = nullptr;
    own.meter = energy::EnergyMeters(MeterOfEnvironment());
    return own;
  });
}

}  // namespace verbatim
