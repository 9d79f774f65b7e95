#include "evidence/context.h"

#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "numerics/runtime.h"
#include "pipeline/spec/catalogue.h"

namespace verbatim {

absl::StatusOr<Store*> Context::store() {
  if (!store_) {
    VERBATIM_ASSIGN_OR_RETURN(Store store, Store::Open(options_.store));
    store_.emplace(std::move(store));
  }
  return &*store_;
}

void Context::Note(std::string_view note) const {
  if (options_.note) options_.note(note);
}

void Context::Warn(std::string_view warning) const {
  if (options_.store.warn) options_.store.warn(warning);
}

absl::StatusOr<RunOutcome> Context::Train(const Experiment& spec, const std::string& name,
                                          RunOptions options) {
  options.fetch = fetch();
  options.stop = fetch().stop;
  options.on_wait = [this] { Note("Another process is computing this run; waiting for it."); };
  options.provenance.set_commit(BuiltIn().commit);
  options.provenance.set_dirty(BuiltIn().dirty);
  options.provenance.set_toolchain(BuiltIn().toolchain);
  options.provenance.set_cpu(ProcessorName());
  options.provenance.set_threads(numerics::Threads());
  options.provenance.set_isa(numerics::Isa());
  if (options_.watch) options_.watch(name, options);
  VERBATIM_ASSIGN_OR_RETURN(Store* const opened, store());
  return RunExperiment(spec, *opened, options);
}

absl::Status CheckOutcome(const RunOutcome& outcome) {
  const RunInfo& run = outcome.run;
  if (!outcome.conflicting_results.empty()) {
    return absl::DataLossError(absl::StrCat(
        "NOT REPRODUCED: the id ", run.id(), " gives the result ", run.result(),
        ", but the store has also seen ", absl::StrJoin(outcome.conflicting_results, " and ")));
  }
  if (!outcome.interrupted) return absl::OkStatus();
  return absl::CancelledError(absl::StrCat("interrupted after step ", run.steps_done(), " of ",
                                           run.total_steps(), "; the same command resumes there"));
}

}  // namespace verbatim
