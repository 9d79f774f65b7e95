#include "pipeline/report/run_report.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "pipeline/energy/totals.h"
#include "pipeline/report/energy_report.h"
#include "pipeline/spec/native.h"
#include "pipeline/trace/thin.h"
#include "pipeline/trace/validated.h"
#include "pipeline/train/best_validation.h"

namespace verbatim {
namespace {

std::vector<EpochSummary> WholeEpochs(const RunInfo& run) {
  if (run.steps_per_epoch() <= 0) return {};
  return Epochs(run.curve(), run.steps_per_epoch());
}

// Null unless the result has the weights of its best validation.
const StepRecord* BestStep(const RunInfo& run) {
  const Validation& validation = run.spec().validation();
  return run.has_result() && validation.has_keep_best() ? KeptValidation(validation, run.curve())
                                                        : nullptr;
}

// Those of the result's validation that have no row of their own.
std::string OtherMetricsText(const RunInfo& run) {
  const StepRecord* kept = KeptValidation(run.spec().validation(), run.curve());
  if (!run.has_result() || kept == nullptr) return "";
  std::string text;
  for (const Metric& metric : kept->validation()) {
    if (metric.name() == "loss" || metric.name() == "accuracy") continue;
    absl::StrAppend(&text, text.empty() ? "" : ", ", metric.name(), " ", LossText(metric.value()));
  }
  return text;
}

Verdict FinalVerdict(const RunInfo& run) {
  if (!run.has_result() || run.curve().step().empty()) return {};
  return JudgeTarget(run.spec(),
                     BestStep(run) != nullptr ? *BestStep(run) : *run.curve().step().rbegin());
}

Verdict StopVerdict(const RunInfo& run) {
  if (run.has_budget_stop()) return {false, BudgetText(run)};
  if (!run.has_result() || run.curve().step().empty()) return {};
  return JudgeStop(run.spec(), *run.curve().step().rbegin());
}

std::optional<double> JoulesOf(const PhaseTotal& phase, const PhaseJoules& energies) {
  const auto found = energies.find({phase.rank(), phase.phase()});
  return found == energies.end() ? std::nullopt : std::optional(found->second);
}

// Energy comes last in tables, and only where there is any.
Rows WithoutEmptyLastColumn(Rows rows) {
  const auto empty = [](const std::vector<std::string>& row) { return row.back() == "-"; };
  if (!std::all_of(rows.begin() + 1, rows.end(), empty)) return rows;
  for (std::vector<std::string>& row : rows) row.pop_back();
  return rows;
}

std::optional<double> If(bool present, double number) {
  return present ? std::optional(number) : std::nullopt;
}

std::optional<double> EpochSeconds(const RunInfo& run, const EpochSummary& epoch) {
  if (epoch.number > run.timing().epoch_seconds_size()) return std::nullopt;
  return run.timing().epoch_seconds(static_cast<int>(epoch.number - 1));
}

std::string_view JsonFlag(std::optional<bool> flag) {
  if (!flag) return "null";
  return *flag ? "true" : "false";
}

std::string TimeText(int64_t seconds) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::FromUnixSeconds(seconds),
                          absl::UTCTimeZone());
}

std::string ProvenanceJson(const RunInfo& run) {
  if (!run.has_provenance()) return "null";
  const Provenance& origin = run.provenance();
  return JsonObject()
      .Add("commit", JsonStringOrNull(origin.commit()))
      .Add("dirty", JsonFlag(origin.dirty()))
      .Add("toolchain", JsonStringOrNull(origin.toolchain()))
      .Add("cpu", JsonStringOrNull(origin.cpu()))
      .Add("threads", origin.threads())
      .Add("workers", origin.workers())
      .Add("isa", JsonStringOrNull(origin.isa()))
      .Add("gpu", JsonStringOrNull(origin.gpu()))
      .Add("hardware", JsonStringOrNull(origin.hardware()))
      .Add("start_time", JsonString(TimeText(origin.start_time())))
      .Add("end_time", JsonString(TimeText(origin.end_time())))
      .OneLine();
}

std::string ShortCount(int64_t count) {
  const auto number = static_cast<double>(count);
  if (count >= 100'000) return absl::StrFormat("%.1fM", number / 1e6);
  return count >= 1000 ? absl::StrFormat("%.1fK", number / 1e3) : absl::StrCat(count);
}

}  // namespace

std::optional<EpochSummary> FinalEpoch(const RunInfo& run) {
  const StepRecord* best = BestStep(run);
  const int steps =
      best != nullptr ? RecordsUpTo(run.curve(), best->number()) : run.curve().step_size();
  if (steps == 0) return std::nullopt;
  EpochSummary epoch =
      EpochUpTo(run.curve(), steps, run.steps_per_epoch() > 0 ? run.steps_per_epoch() : steps);
  for (int i = steps - 1; i >= 0 && !epoch.val_loss; --i) {
    epoch.val_loss = Validated(run.curve().step(i), "loss");
    epoch.val_accuracy = Validated(run.curve().step(i), "accuracy");
  }
  return epoch;
}

JsonObject RunJson(const RunInfo& run) {
  const std::optional<EpochSummary> last = FinalEpoch(run);
  const EpochSummary epoch = last.value_or(EpochSummary());
  JsonObject json;
  json.Add("format", 1)
      .Add("name", JsonString(run.spec().name()))
      .Add("id", JsonStringOrNull(run.id()))
      .Add("result", JsonStringOrNull(run.result()))
      .Add("state", JsonStringOrNull(run.state()))
      .Add("numerics", JsonString(Experiment::Numerics_Name(run.spec().numerics())))
      .Add("steps_done", run.steps_done())
      .Add("total_steps", run.has_total_steps() ? absl::StrCat(run.total_steps()) : "null")
      .Add("epochs_done", run.steps_per_epoch() > 0
                              ? absl::StrCat(run.steps_done() / run.steps_per_epoch())
                              : "null")
      .Add("best_step", BestStep(run) != nullptr ? absl::StrCat(BestStep(run)->number()) : "null")
      .Add("n_params", run.has_n_params() ? absl::StrCat(run.n_params()) : "null")
      .Add("step_ms", JsonNumber(If(run.timing().has_step_ms(), run.timing().step_ms())))
      .Add("total_time_s", JsonNumber(If(run.has_timing(), run.timing().total_seconds())))
      .Add("final_train_loss", JsonNumber(If(last.has_value(), epoch.train_loss)))
      .Add("final_val_loss", JsonNumber(epoch.val_loss))
      .Add("final_val_accuracy", JsonNumber(epoch.val_accuracy))
      .Add("overfit", JsonFlag(Overfits(epoch)))
      .Add("copies", run.has_copies() ? absl::StrCat(run.copies()) : "null")
      .Add("target_met", JsonFlag(FinalVerdict(run).met))
      .Add("reached", JsonFlag(StopVerdict(run).met));
  AddEnergyKeys(run, json);
  return json;
}

JsonObject ResultsJson(const RunInfo& run) {
  std::vector<std::string> train_losses;
  std::vector<std::string> val_losses;
  std::vector<std::string> val_accuracies;
  std::vector<std::string> times;
  std::vector<std::string> energies;
  for (const EpochSummary& epoch : WholeEpochs(run)) {
    train_losses.push_back(JsonNumber(epoch.train_loss));
    val_losses.push_back(JsonNumber(epoch.val_loss));
    val_accuracies.push_back(JsonNumber(epoch.val_accuracy));
    times.push_back(JsonNumber(EpochSeconds(run, epoch)));
    energies.push_back(JsonNumber(EpochEnergy(run, epoch.number)));
  }
  JsonObject json = RunJson(run);
  json.Add("model_name", JsonString(run.spec().name()))
      .Add("device", JsonString(run.provenance().device()))
      .Add("train_losses", JsonArray(train_losses))
      .Add("val_losses", JsonArray(val_losses))
      .Add("val_accuracies", JsonArray(val_accuracies))
      .Add("epoch_times", JsonArray(times))
      .Add("epoch_energies", JsonArray(energies))
      .Add("phases", PhasesJson(run))
      .Add("provenance", ProvenanceJson(run));
  AddEnergyDetails(run, json);
  return json;
}

Rows RunRows(const RunInfo& run) {
  Rows rows = {{"experiment", run.spec().name()},
               {"id", run.id()},
               {"result", run.has_result() ? run.result() : "none yet"}};
  if (run.has_state()) rows.push_back({"state", run.state()});
  if (IsNative(run.spec())) {
    rows.push_back(
        {"numerics", absl::StrCat("NATIVE", run.spec().bfloat16() ? " with bfloat16" : "",
                                  ": elsewhere it repeats within a tolerance only")});
  }
  if (run.provenance().has_hardware()) {
    rows.push_back({"device", run.provenance().device() + ": " + run.provenance().hardware()});
  }
  if (run.has_n_params()) rows.push_back({"parameters", CountText(run.n_params())});
  const std::optional<EpochSummary> epoch = FinalEpoch(run);
  if (!epoch) return rows;

  std::string steps = absl::StrCat(run.steps_done());
  if (run.has_total_steps()) absl::StrAppend(&steps, " of ", run.total_steps());
  if (run.timing().has_step_ms()) {
    absl::StrAppendFormat(&steps, ", %.*f ms each, %s in all", run.timing().step_ms() < 1 ? 3 : 1,
                          run.timing().step_ms(), DurationText(run.timing().total_seconds()));
  }
  rows.push_back({"steps", steps});
  if (!run.energy().empty()) rows.push_back({"energy", EnergyText(run)});
  if (const std::string limit = PowerLimitText(run); !limit.empty()) {
    rows.push_back({"power limit", limit});
  }
  if (const StepRecord* best = BestStep(run)) {
    rows.push_back({"weights", absl::StrCat("of step ", best->number(), ", the best validation")});
  }
  std::string losses = "train " + LossText(epoch->train_loss);
  if (epoch->val_loss) absl::StrAppend(&losses, ", validation ", LossText(epoch->val_loss));
  rows.push_back({"loss", losses});
  if (epoch->val_accuracy) rows.push_back({"accuracy", LossText(epoch->val_accuracy)});
  if (const std::string more = OtherMetricsText(run); !more.empty()) rows.push_back({"also", more});
  if (run.copies() > 0) {
    rows.push_back(
        {"copies",
         absl::StrCat(CountText(run.copies()),
                      " held-out examples were also trained on, which flatters these scores")});
  }
  if (const Verdict verdict = FinalVerdict(run); !verdict.text.empty()) {
    rows.push_back({"target", verdict.text});
  }
  if (const Verdict verdict = StopVerdict(run); !verdict.text.empty()) {
    rows.push_back({run.has_budget_stop() ? "end" : "stop at", verdict.text});
  }
  return rows;
}

Rows ProvenanceRows(const RunInfo& run) {
  if (!run.has_provenance()) return {};
  const Provenance& origin = run.provenance();
  return {{"commit", absl::StrCat(origin.commit().empty() ? "unknown" : origin.commit(),
                                  origin.dirty() ? ", with uncommitted changes" : "")},
          {"toolchain", origin.toolchain().empty() ? "unknown" : origin.toolchain()},
          {"machine",
           absl::StrCat(
               origin.has_gpu() ? origin.gpu() + ", " : "", origin.cpu(), ", ", origin.isa(), ", ",
               origin.workers() == 1 ? "" : absl::StrCat(origin.workers(), " processes of "),
               origin.threads(), origin.threads() == 1 ? " thread" : " threads")},
          {"time", TimeText(origin.start_time()) + " to " + TimeText(origin.end_time())}};
}

std::string EpochTable(const RunInfo& run) {
  Rows rows = {{"Epoch", "Train", "Val", "Accuracy", "Energy"}};
  for (const EpochSummary& epoch : WholeEpochs(run)) {
    rows.push_back({absl::StrCat(epoch.number), LossText(epoch.train_loss),
                    LossText(epoch.val_loss), LossText(epoch.val_accuracy),
                    JoulesText(EpochEnergy(run, epoch.number))});
  }
  return rows.size() > 1 ? TableText(WithoutEmptyLastColumn(rows), "rrrrr") : "";
}

std::string PhaseTable(const RunInfo& run) {
  std::vector<PhaseTotal> phases(run.timing().phase().begin(), run.timing().phase().end());
  std::ranges::stable_sort(phases, {}, &PhaseTotal::rank);
  std::map<int, double> seconds;
  for (const PhaseTotal& phase : phases) seconds[phase.rank()] += phase.seconds();
  Rows rows = {{"Rank", "Phase", "Calls", "Seconds", "Share", "Peak memory", "Rise", "Energy"}};
  const bool on_device = std::ranges::any_of(phases, &PhaseTotal::has_device_peak_bytes);
  if (on_device) rows.back().insert(rows.back().end() - 1, {"GPU peak", "GPU rise"});
  const PhaseJoules energies = PhaseEnergies(run);
  for (const PhaseTotal& phase : phases) {
    const bool gauged = phase.has_peak_bytes();
    rows.push_back(
        {absl::StrCat(phase.rank()), phase.phase(), CountText(phase.calls()),
         absl::StrFormat("%.3f", phase.seconds()),
         absl::StrFormat("%.1f%%", 100 * phase.seconds() / std::max(seconds[phase.rank()], 1e-9)),
         gauged ? BytesText(phase.peak_bytes()) : "-", gauged ? BytesText(phase.rise_bytes()) : "-",
         JoulesText(JoulesOf(phase, energies))});
    if (!on_device) continue;
    for (const int64_t bytes : {phase.device_peak_bytes(), phase.device_rise_bytes()}) {
      rows.back().insert(rows.back().end() - 1,
                         phase.has_device_peak_bytes() ? BytesText(bytes) : "-");
    }
  }
  return phases.empty() ? "" : TableText(WithoutEmptyLastColumn(rows), "rlrrrrrrrr");
}

std::string PhasesJson(const RunInfo& run) {
  std::vector<std::string> objects;
  const PhaseJoules energies = PhaseEnergies(run);
  for (const PhaseTotal& phase : run.timing().phase()) {
    const bool gauged = phase.has_peak_bytes();
    const auto of_device = [&](int64_t bytes) {
      return phase.has_device_peak_bytes() ? absl::StrCat(bytes) : "null";
    };
    objects.push_back(JsonObject()
                          .Add("rank", phase.rank())
                          .Add("phase", JsonString(phase.phase()))
                          .Add("calls", phase.calls())
                          .Add("seconds", JsonNumber(phase.seconds()))
                          .Add("peak_bytes", gauged ? absl::StrCat(phase.peak_bytes()) : "null")
                          .Add("rise_bytes", gauged ? absl::StrCat(phase.rise_bytes()) : "null")
                          .Add("device_peak_bytes", of_device(phase.device_peak_bytes()))
                          .Add("device_rise_bytes", of_device(phase.device_rise_bytes()))
                          .Add("energy_j", JsonNumber(JoulesOf(phase, energies)))
                          .OneLine());
  }
  return JsonArray(objects);
}

std::string SummaryTable(const std::vector<RunInfo>& runs) {
  Rows rows = {{"Model", "Params", "Train", "Val", "Gap", "Time (s)", "Target", "Id", "Energy"}};
  for (const RunInfo& run : runs) {
    const std::optional<EpochSummary> epoch = FinalEpoch(run);
    if (!epoch) {
      rows.push_back({run.spec().name(), "-", "-", "-", "-", "-", "failed", "-", "-"});
      continue;
    }
    std::string target = run.has_result() ? "-" : "unfinished";
    if (const std::optional<bool> reached = StopVerdict(run).met) {
      target = *reached ? "reached" : "not reached";
    }
    if (const std::optional<bool> met = FinalVerdict(run).met) target = *met ? "met" : "missed";
    const double gap = epoch->val_loss.value_or(0) - epoch->train_loss;
    rows.push_back({run.spec().name(), ShortCount(run.n_params()), LossText(epoch->train_loss),
                    LossText(epoch->val_loss), LossText(If(epoch->val_loss.has_value(), gap)),
                    absl::StrFormat("%.1f", run.timing().total_seconds()), target,
                    run.id().substr(0, 12), JoulesText(energy::TotalsOf(run).joules())});
  }
  return TableText(WithoutEmptyLastColumn(rows), "lrrrrrllr");
}

}  // namespace verbatim
