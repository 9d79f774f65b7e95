// The commands. Each finds its arguments, whose number has been checked, in call.arguments().
// InvalidArgument means exit status 2, and any other error 1.
#ifndef VERBATIM_PIPELINE_CLI_COMMANDS_H_
#define VERBATIM_PIPELINE_CLI_COMMANDS_H_

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace verbatim {

class Group;
class Invocation;

// follow.cc. On the ranks above 0 it takes the place of any command. Rank 0 tells their errors.
void FollowCommand(absl::StatusOr<Invocation>& call, Group& group);

absl::Status RunCommand(Invocation& call);     // run.cc
absl::Status VerifyCommand(Invocation& call);  // verify.cc
absl::Status SampleCommand(Invocation& call);  // sample.cc
absl::Status EvalCommand(Invocation& call);    // eval.cc
absl::Status DiffCommand(Invocation& call);    // diff.cc

absl::Status SweepCommand(Invocation& call);             // sweep.cc
absl::Status VerifyRunOrSweepCommand(Invocation& call);  // sweep_verify.cc
absl::Status ReportCommand(Invocation& call);            // report.cc

// inspect.cc
absl::Status ListCommand(Invocation& call);
absl::Status IdCommand(Invocation& call);
absl::Status ShowCommand(Invocation& call);

// publish.cc
absl::Status PinCommand(Invocation& call);
absl::Status CiteCommand(Invocation& call);
absl::Status ExportCommand(Invocation& call);

absl::Status DataShowCommand(Invocation& call);  // data_show.cc
absl::Status InitCommand(Invocation& call);      // init.cc

// upkeep.cc
absl::Status DataFetchCommand(Invocation& call);
absl::Status StoreCheckCommand(Invocation& call);
absl::Status StoreGcCommand(Invocation& call);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_CLI_COMMANDS_H_
