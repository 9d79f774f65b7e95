#include "pipeline/cli/invocation.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <string_view>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "numerics/runtime.h"
#include "pipeline/catalogue/catalogue.h"
#include "pipeline/cli/console.h"
#include "pipeline/cli/energy_flags.h"
#include "pipeline/cli/workers.h"
#include "pipeline/report/text.h"

namespace verbatim {
namespace {

std::atomic<bool> stop_requested;
std::atomic<int64_t> first_signal_ms;

// Another Ctrl-C ends the program at once. Wrappers such as `timeout` deliver one signal twice, so
// it counts only after a second.
void OnSignal(int signal) {
  timespec now = {};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const int64_t now_ms = (now.tv_sec * 1000) + (now.tv_nsec / 1'000'000);
  if (!stop_requested.exchange(true)) {
    first_signal_ms = now_ms;
  } else if (signal == SIGINT && now_ms - first_signal_ms > 1000) {
    _exit(1);
  }
}

void ShowDownload(std::string_view name, uint64_t received, uint64_t expected) {
  if (!StatusIsStale()) return;
  ShowStatus(absl::StrCat("downloading ", name, ": ", BytesText(received),
                          expected == 0 ? "" : " of " + BytesText(expected)));
}

absl::Status ChooseKernels(const Arguments& arguments, int default_threads) {
  VERBATIM_ASSIGN_OR_RETURN(const uint64_t threads,
                            arguments.Count("threads", default_threads, 1, numerics::kMaxThreads));
  numerics::SetThreads(static_cast<int>(threads));
  const std::string isa = Environment("VERBATIM_ISA");
  if (isa.empty() || numerics::SetIsa(isa)) return absl::OkStatus();
  return BadInput("VERBATIM_ISA is ", isa, ", but this processor has only ",
                  absl::StrJoin(numerics::AvailableIsas(), ", "));
}

}  // namespace

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

absl::StatusOr<Invocation> Invocation::Create(Arguments arguments, Workers* workers) {
  if (workers != nullptr) {
    VERBATIM_RETURN_IF_ERROR(workers->Configure(arguments));
  } else if (arguments.Has("workers") || arguments.Has("shares")) {
    return BadInput(
        "each run of a sweep has one process; use --jobs in place of --workers or --shares");
  }
  VERBATIM_RETURN_IF_ERROR(ChooseKernels(
      arguments, workers == nullptr ? numerics::Threads() : workers->ShareOfProcessors()));
  Invocation call(std::move(arguments), workers);
  const Arguments& flags = call.arguments_;
  VERBATIM_ASSIGN_OR_RETURN(
      call.device_,
      ChooseDevice(flags.Text("device", "cpu"), workers == nullptr ? 0 : workers->local_rank()));

  const std::string offline = Environment("VERBATIM_OFFLINE");
  if (!offline.empty() && !absl::SimpleAtob(offline, &call.fetch_.offline)) {
    return BadInput("VERBATIM_OFFLINE takes 1 or 0, not ", offline);
  }
  call.fetch_.offline |= flags.Has("offline");
  call.fetch_.data_directory = flags.Text("data_dir", Environment("VERBATIM_DATA_DIR"));
  call.fetch_.progress = ShowDownload;
  call.fetch_.stop = &stop_requested;

  call.store_options_.directory = flags.Text("store", Environment("VERBATIM_STORE"));
  call.store_options_.warn = Warn;
  call.store_options_.remote.stop = &stop_requested;
  const std::string remote = flags.Text("remote", Environment("VERBATIM_REMOTE"));
  if (flags.Has("remote_write") && remote.empty()) {
    return BadInput("--remote_write needs --remote URL");
  }
  if (!call.fetch_.offline) {
    call.store_options_.remote.url = remote;
    call.store_options_.remote.writable = flags.Has("remote_write");
  } else if (flags.Has("remote") || flags.Has("remote_write")) {
    Warn("offline, so the remote cache is not used");
  }
  return call;
}

std::vector<std::string> Invocation::Overrides() const {
  std::vector<std::string> overrides = arguments_.All("set");
  if (arguments_.Has("epochs")) overrides.push_back("training.epochs=" + arguments_.Text("epochs"));
  return overrides;
}

absl::StatusOr<Store*> Invocation::OpenStore() {
  if (!store_) {
    VERBATIM_ASSIGN_OR_RETURN(Store store, Store::Open(store_options_));
    return &store_.emplace(std::move(store));
  }
  return &*store_;
}

absl::StatusOr<RunOptions> Invocation::BeginTraining() const {
  RunOptions options;
  VERBATIM_ASSIGN_OR_RETURN(options.checkpoint_every, arguments_.Steps("checkpoint_every"));
  VERBATIM_ASSIGN_OR_RETURN(options.keep_every, arguments_.Steps("keep_every"));
  options.fetch = fetch_;
  options.device = device_;
  options.stop = &stop_requested;
  if (workers_ != nullptr) {
    options.workers = workers_->count();
    options.shares = workers_->shares();
  }
  VERBATIM_ASSIGN_OR_RETURN(const energy::MeterOptions meter, ReadMeterOptions(arguments_));
  options.meter = energy::EnergyMeters(meter);
  options.group = [workers = workers_] { return workers->Get(); };
  options.on_wait = [] { Say("Another process is computing this run; waiting for it."); };
  options.provenance.set_commit(BuiltIn().commit);
  options.provenance.set_dirty(BuiltIn().dirty);
  options.provenance.set_toolchain(BuiltIn().toolchain);
  options.provenance.set_cpu(ProcessorName());
  options.provenance.set_threads(numerics::Threads());
  options.provenance.set_isa(numerics::Isa());
  CatchStopSignals();
  return options;
}

void CatchStopSignals() {
  struct sigaction action = {};
  action.sa_handler = OnSignal;
  action.sa_flags = SA_RESTART;
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGPIPE}) {
    sigaction(signal, &action, nullptr);
    sigaddset(&signals, signal);
  }
  // Under nohup it stays ignored.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
  // A local rank starts with them blocked.
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

bool StopRequested() { return stop_requested; }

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
