#include "analysis/sweep/summary.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "analysis/sweep/point.h"
#include "analysis/sweep/results.h"
#include "analysis/sweep/statistics.h"
#include "pipeline/spec/differing_fields.h"
#include "pipeline/spec/schema.h"
#include "pipeline/train/stop_rule.h"

namespace verbatim::sweep {
namespace {

constexpr auto kNumber = Column::Kind::kNumber;
constexpr auto kHash = Column::Kind::kHash;

// Empty unless the run finished, and measured the metric that often.
std::span<const double> LastValues(const Point& point, std::string_view metric, int last) {
  const Series* series = FindSeries(point, metric);
  if (!point.has_result() || series == nullptr) return {};
  std::span values(series->value().data(), series->value_size());
  // A run that keeps its best weights counts as ending there.
  if (point.has_best_step())
    values = values.first(std::ranges::upper_bound(series->step(), point.best_step()) -
                          series->step().begin());
  return std::ssize(values) < last ? std::span<const double>() : values.last(last);
}

// One metric of one setting.
struct Sample {
  Sample(const Setting& setting, std::string_view metric, int last) {
    for (const Point& point : setting.point()) {
      const Estimate run = EstimateMean(LastValues(point, metric, last));
      if (run.deviation) deviations.push_back(*run.deviation);
      if (run.mean) {
        values.push_back(by_seed[point.seed()] = *run.mean);
      } else if (point.has_result()) {
        missing[last == 1 ? "not measured" : "too few measurements"].push_back(point.seed());
      } else {
        missing[point.has_error() ? "failed" : StatusText(point)].push_back(point.seed());
      }
    }
  }

  std::string MissingText() const {
    return absl::StrJoin(missing, "; ", [](std::string* out, const auto& entry) {
      absl::StrAppend(out, entry.second.size() == 1 ? "seed " : "seeds ",
                      absl::StrJoin(entry.second, ", "), ": ", entry.first);
    });
  }

  std::vector<double> values;
  std::map<uint64_t, double> by_seed;
  std::vector<double> deviations;  // Of each run's last values.
  std::map<std::string, std::vector<uint64_t>> missing;
};

// The seeds that are left when some diverge are no random sample, so they support no inference.
Estimate Unless(bool diverged, Estimate estimate) {
  if (diverged) estimate.low = estimate.high = estimate.t = estimate.p = std::nullopt;
  return estimate;
}

bool Diverges(const Setting& setting) {
  return std::ranges::any_of(setting.point(), &Point::has_diverged_at);
}

Cell CountCell(size_t count) { return TextCell(absl::StrCat(count)); }

Cell NumberCell(std::optional<double> number, int decimals) {
  if (!number || !std::isfinite(*number)) return {};
  return {std::abs(*number) < 1e7 ? absl::StrFormat("%.*f", decimals, *number)
                                  : absl::StrFormat("%.3e", *number),
          ShortestText(*number)};
}

// Four, or as many as give every setting's deviation two digits.
int Decimals(const Results& results, std::string_view metric) {
  int decimals = 4;
  double least_shown = 1e-3;
  for (const Setting& setting : results.setting()) {
    const Estimate estimate =
        EstimateMean(Sample(setting, metric, results.analysis().last()).values);
    const double scale = estimate.deviation.value_or(std::abs(estimate.mean.value_or(0)));
    while (scale > 0 && scale < least_shown && decimals < 9) {
      least_shown /= 10;
      ++decimals;
    }
  }
  return decimals;
}

// Each metric with its decimals.
using Metrics = std::vector<std::pair<std::string, int>>;

Metrics ChosenMetrics(const Results& results) {
  const auto& asked = results.analysis().metric();
  std::vector<std::string> names(asked.begin(), asked.end());
  if (names.empty()) {
    names = {"val_loss"};
    if (std::ranges::count(MetricsOf(results), "val_accuracy") > 0) names.emplace_back("accuracy");
    for (const Setting& setting : results.setting()) {
      if (setting.spec().has_target()) names.push_back(setting.spec().target().metric());
    }
  }
  const std::vector<std::string> measured = MetricsOf(results);
  Metrics metrics;
  for (std::string name : names) {
    if (std::ranges::count(measured, name) == 0 && !name.starts_with("val_") &&
        name != kTrainLoss) {
      name = SeriesName(name);
    }
    if (std::ranges::count(metrics, name, &Metrics::value_type::first) > 0) continue;
    metrics.emplace_back(name, Decimals(results, name));
  }
  return metrics;
}

std::string WhichValue(const Results& results, int last) {
  const bool keeps_best = std::ranges::any_of(results.setting(), [](const Setting& setting) {
    return setting.spec().validation().has_keep_best();
  });
  if (!keeps_best)
    return last == 1 ? "final value" : absl::StrCat("mean of its last ", last, " values");
  return absl::StrCat(
      last == 1 ? "value at" : absl::StrCat("mean of the ", last, " values up to"),
      " the step whose weights it keeps (under keep_best, that of its best validation)");
}

Table Means(const Results& results, const Metrics& metrics) {
  Table table = {
      "means",
      absl::StrCat("Over seeds, of each run's ", WhichValue(results, results.analysis().last()),
                   ": the mean, the standard deviation and the mean's 95% interval."),
      {{"setting", "Setting"},
       {"metric", "Metric"},
       {"n", "n", kNumber},
       {"mean", "Mean", kNumber},
       {"sd", "SD", kNumber},
       {"low", "95% from", kNumber},
       {"high", "to", kNumber},
       {"sd_within_run", "SD within a run", kNumber},
       {"id", "Id", kHash},
       {"missing", "Missing"}},
      {}};
  for (const auto& [metric, decimals] : metrics) {
    for (const Setting& setting : results.setting()) {
      const Sample sample(setting, metric, results.analysis().last());
      const Estimate over = Unless(Diverges(setting), EstimateMean(sample.values));
      table.rows.push_back({TextCell(setting.name()), TextCell(metric),
                            CountCell(sample.values.size()), NumberCell(over.mean, decimals),
                            NumberCell(over.deviation, decimals), NumberCell(over.low, decimals),
                            NumberCell(over.high, decimals),
                            NumberCell(EstimateMean(sample.deviations).mean, decimals),
                            HashCell(SettingId(setting)), TextCell(sample.MissingText())});
    }
  }
  return table;
}

Table Paired(const Results& results, const Metrics& metrics) {
  const Analysis& analysis = results.analysis();
  const Setting& control =
      analysis.has_against()
          ? *std::ranges::find(results.setting(), analysis.against(), &Setting::name)
          : results.setting(0);
  Table table = {"paired",
                 absl::StrCat("Each setting minus \"", control.name(),
                              "\", seed by seed: Student's paired t-test, two-sided."),
                 {{"setting", "Setting"},
                  {"against", "Against"},
                  {"metric", "Metric"},
                  {"n", "n", kNumber},
                  {"difference", "Difference", kNumber},
                  {"low", "95% from", kNumber},
                  {"high", "to", kNumber},
                  {"t", "t", kNumber},
                  {"p", "p", kNumber},
                  {"lower", "Lower in", kNumber},
                  {"id", "Id", kHash},
                  {"missing", "Missing"}},
                 {}};
  for (const auto& [metric, decimals] : metrics) {
    const std::map<uint64_t, double> theirs = Sample(control, metric, analysis.last()).by_seed;
    for (const Setting& setting : results.setting()) {
      if (&setting == &control) continue;
      Sample sample(setting, metric, analysis.last());
      std::vector<double> differences;
      for (const auto& [seed, value] : sample.by_seed) {
        theirs.contains(seed) ? differences.push_back(value - theirs.at(seed))
                              : sample.missing["nothing to pair with"].push_back(seed);
      }
      const Estimate over =
          Unless(Diverges(setting) || Diverges(control), EstimateMean(differences));
      Cell p = NumberCell(over.p, 4);
      if (over.p && *over.p < 1e-3) p.shown = absl::StrFormat("%.1e", *over.p);
      table.rows.push_back(
          {TextCell(setting.name()), Cell{"", control.name()}, TextCell(metric),
           CountCell(differences.size()), NumberCell(over.mean, decimals),
           NumberCell(over.low, decimals), NumberCell(over.high, decimals), NumberCell(over.t, 2),
           p, CountCell(std::ranges::count_if(differences, [](double d) { return d < 0; })),
           HashCell(SettingId(setting)), TextCell(sample.MissingText())});
    }
  }
  return table;
}

Table Targets(const Results& results) {
  Table table = {
      "target",
      absl::StrCat(
          "A target is met or missed if all seeds finished and the 95% interval of each run's ",
          WhichValue(results, 1), " lies on one side of it."),
      {{"setting", "Setting"},
       {"target", "Target"},
       {"verdict", "Verdict"},
       {"met_by", "Met by", kNumber},
       {"seeds", "of seeds", kNumber},
       {"low", "95% from", kNumber},
       {"high", "to", kNumber},
       {"id", "Id", kHash},
       {"missing", "Missing"}},
      {}};
  for (const Setting& setting : results.setting()) {
    if (!setting.spec().has_target()) continue;
    const Target& target = setting.spec().target();
    const bool upper = target.has_at_most();
    const double bound = upper ? target.at_most() : target.at_least();
    const auto meets = [&](double value) { return Meets(target, value); };
    const std::string metric = SeriesName(target.metric());
    const Sample sample(setting, metric, 1);
    const Estimate over = Unless(Diverges(setting), EstimateMean(sample.values));
    std::string_view verdict = "unsettled";
    if (sample.missing.empty() && over.low && meets(*over.low) == meets(*over.high)) {
      verdict = meets(*over.low) ? "met" : "missed";
    }
    table.rows.push_back(
        {TextCell(setting.name()),
         TextCell(absl::StrCat(metric, upper ? " at most " : " at least ", ShortestText(bound))),
         TextCell(verdict), CountCell(std::ranges::count_if(sample.values, meets)),
         CountCell(setting.point_size()), NumberCell(over.low, 4), NumberCell(over.high, 4),
         HashCell(SettingId(setting)), TextCell(sample.MissingText())});
  }
  return table;
}

Table Runs(const Results& results, const Metrics& metrics) {
  Table table = {"runs",
                 absl::StrCat("Each run's ", WhichValue(results, results.analysis().last()), "."),
                 {{"setting", "Setting"}, {"seed", "Seed", kNumber}},
                 {}};
  for (const auto& [metric, decimals] : metrics) table.columns.push_back({metric, metric, kNumber});
  const bool stop_early = std::ranges::any_of(
      results.setting(), [](const Setting& setting) { return setting.spec().has_stop_at(); });
  if (stop_early) table.columns.push_back({"steps", "Steps", kNumber});
  table.columns.push_back({"id", "Id", kHash});
  table.columns.push_back({"result", "Result", kHash});
  table.columns.push_back({"status", "Status"});
  for (const Setting& setting : results.setting()) {
    for (const Point& point : setting.point()) {
      std::vector<Cell> row = {TextCell(setting.name()), CountCell(point.seed())};
      for (const auto& [metric, decimals] : metrics) {
        const Estimate run = EstimateMean(LastValues(point, metric, results.analysis().last()));
        row.push_back(NumberCell(run.mean, decimals));
      }
      if (stop_early) row.push_back(CountCell(point.steps()));
      row.push_back(HashCell(point.id()));
      row.push_back(HashCell(point.result()));
      row.push_back(TextCell(StatusText(point)));
      table.rows.push_back(std::move(row));
    }
  }
  return table;
}

}  // namespace

std::vector<Table> Tables(const Results& results) {
  const Metrics metrics = ChosenMetrics(results);
  std::vector<Table> tables = {Means(results, metrics), Paired(results, metrics), Targets(results),
                               Runs(results, metrics)};
  std::erase_if(tables, [](const Table& table) { return table.rows.empty(); });
  return tables;
}

Table SettingsTable(const Results& results) {
  Table table = {"settings",
                 "What the settings differ in, by their specs.",
                 {{"setting", "Setting"}, {"field", "Field"}, {"value", "Value"}},
                 {}};
  std::vector<const Experiment*> specs;
  for (const Setting& setting : results.setting()) specs.push_back(&setting.spec());
  std::vector<DifferingField> fields;
  std::string choice;  // The latest model, reader or optimiser that only some settings have.
  for (DifferingField& field : DifferingFields(specs)) {
    if (!field.in_id || field.path == "seed") continue;
    std::set<std::string> values(field.values.begin(), field.values.end());
    values.erase("-");
    if (!choice.empty() && field.path.starts_with(choice) && values.size() == 1) continue;
    if (values.contains("chosen")) choice = field.path + ".";
    fields.push_back(std::move(field));
  }
  for (int i = 0; i < results.setting_size(); ++i) {
    for (const DifferingField& field : fields) {
      if (field.values[i] == "-") continue;
      table.rows.push_back(
          {TextCell(results.setting(i).name()), TextCell(field.path), TextCell(field.values[i])});
    }
  }
  return table;
}

Cell TextCell(std::string_view text) { return {std::string(text), std::string(text)}; }

Cell HashCell(std::string_view hash) {
  return {std::string(hash.substr(0, 12)), std::string(hash)};
}

}  // namespace verbatim::sweep
