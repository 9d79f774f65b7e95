#include "analysis/page/origins.h"

#include <algorithm>
#include <cstddef>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "analysis/report/energy_report.h"
#include "analysis/sweep/summary.h"
#include "base/text.h"
#include "pipeline/energy/totals.h"

namespace verbatim::page {
namespace {

using sweep::Cell;
using sweep::Column;
using sweep::Table;
using sweep::TextCell;

// A stranger's bundle could name any number, and each is a column.
constexpr size_t kMostPhases = 16;

// Puts `text` into the last row under `label`, which becomes a column if it is none yet.
void Put(Table& table, const std::string& label, Column::Kind kind, const std::string& text) {
  const size_t index =
      std::ranges::find(table.columns, label, &Column::key) - table.columns.begin();
  if (index == table.columns.size()) {
    table.columns.push_back({label, absl::ascii_toupper(label.front()) + label.substr(1), kind});
  }
  for (std::vector<Cell>& row : table.rows) row.resize(table.columns.size());
  table.rows.back()[index] = TextCell(text);
}

std::string SecondsText(double seconds) {
  return seconds < 1 ? absl::StrFormat("%.0f ms", 1e3 * seconds) : DurationText(seconds);
}

Rows EnergyRows(const RunInfo& run, const energy::Totals& totals, const Origin& origin) {
  Rows rows = {{"in all", JoulesText(totals.joules())}};
  for (const auto& [kind, joules] : totals.by_kind)
    rows.push_back({KindText(kind), JoulesText(joules)});
  if (run.steps_per_epoch() > 0) {
    const double epochs =
        static_cast<double>(run.steps_done()) / static_cast<double>(run.steps_per_epoch());
    rows.push_back({"mean epoch", JoulesText(totals.measured_joules / epochs)});
  }
  std::map<std::string, double> phases;
  for (const auto& [key, joules] : PhaseEnergies(run)) phases[key.second] += joules;
  for (const auto& [phase, seconds] : origin.phases) {
    if (phases.contains(phase)) rows.push_back({phase, JoulesText(phases[phase])});
  }
  return rows;
}

}  // namespace

Origin OriginOf(std::string name, std::string source, const RunInfo& run) {
  const Timing& timing = run.timing();
  Origin origin = {
      std::move(name), ProvenanceRows(run), {}, timing.total_seconds(), timing.step_ms()};
  origin.provenance.insert(origin.provenance.begin(), {"source", std::move(source)});
  for (const PhaseTotal& total : timing.phase()) {
    if (origin.phases.size() == kMostPhases) break;
    // The other ranks work at the same time.
    if (total.rank() == 0 && !total.phase().empty())
      origin.phases.emplace_back(total.phase(), total.seconds());
  }
  if (const energy::Totals totals = energy::TotalsOf(run); totals.joules()) {
    origin.energy = EnergyRows(run, totals, origin);
  } else if (run.has_timing()) {
    origin.no_energy = EnergyText(run);
  }
  return origin;
}

std::pair<Rows, Table> ProvenanceTables(const std::vector<Origin>& origins) {
  Rows common = origins.empty() ? Rows() : origins.front().provenance;
  for (const Origin& origin : origins) {
    std::erase_if(common,
                  [&](const auto& row) { return std::ranges::count(origin.provenance, row) == 0; });
  }
  Table table = {"provenance", "", {{"run", "Run"}}, {}};
  for (const Origin& origin : origins) {
    table.rows.push_back({TextCell(origin.name)});
    table.rows.back().resize(table.columns.size());
    for (const auto& row : origin.provenance) {
      if (std::ranges::count(common, row) == 0) Put(table, row[0], Column::Kind::kText, row[1]);
    }
  }
  if (table.columns.size() == 1) table.rows.clear();
  return {std::move(common), std::move(table)};
}

Table TimeTable(const std::vector<Origin>& origins) {
  constexpr auto kNumber = Column::Kind::kNumber;
  Table table = {"time",
                 "Wall-clock time on the machine that trained; no hash covers it.",
                 {{"run", "Run"}},
                 {}};
  for (const Origin& origin : origins) {
    if (!(origin.seconds > 0)) continue;
    table.rows.push_back({TextCell(origin.name)});
    Put(table, "in all", kNumber, SecondsText(origin.seconds));
    Put(table, "median step", kNumber, absl::StrFormat("%.2f ms", origin.step_ms));
    for (const auto& [phase, seconds] : origin.phases) {
      Put(table, phase, kNumber,
          absl::StrFormat("%s (%.0f%%)", SecondsText(seconds), 100 * seconds / origin.seconds));
    }
  }
  return table;
}

Table EnergyTable(const std::vector<Origin>& origins) {
  Table table = {
      "energy",
      "Of whole devices while the run trained, other programs included; no hash covers it.",
      {{"run", "Run"}},
      {}};
  std::set<std::string> reasons;
  for (const Origin& origin : origins) {
    if (origin.energy.empty() && origin.no_energy.empty()) continue;
    reasons.insert(origin.no_energy);
    table.rows.push_back({TextCell(origin.name)});
    for (const auto& row : origin.energy) Put(table, row[0], Column::Kind::kNumber, row[1]);
    if (origin.energy.empty()) Put(table, "note", Column::Kind::kText, origin.no_energy);
  }
  if (reasons.size() > 1 || reasons.contains("")) return table;
  return {table.key, reasons.empty() ? "" : "Energy is " + *reasons.begin() + ".", {}, {}};
}

}  // namespace verbatim::page
