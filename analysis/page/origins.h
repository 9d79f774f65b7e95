// Where runs came from, and where their time and energy went.
#ifndef VERBATIM_ANALYSIS_PAGE_ORIGINS_H_
#define VERBATIM_ANALYSIS_PAGE_ORIGINS_H_

#include <string>
#include <utility>
#include <vector>

#include "analysis/report/run_report.h"
#include "analysis/sweep/table.h"
#include "pipeline/run/run_info.pb.h"

namespace verbatim::page {

struct Origin {
  std::string name;
  Rows provenance;
  // Each with its seconds.
  std::vector<std::pair<std::string, double>> phases;
  double seconds = 0;  // 0 if it was not timed, as in a pin.
  double step_ms = 0;
  // Labels and values. If there are none, `no_energy` says why, unless the run was not timed.
  Rows energy = {};
  std::string no_energy = {};
};

// `source` is such as "the pin quickstart-0123456789ab.textproto".
Origin OriginOf(std::string name, std::string source, const RunInfo& run);

// What all the runs have in common, and a table of the rest, which has no rows if nothing is left.
std::pair<Rows, sweep::Table> ProvenanceTables(const std::vector<Origin>& origins);

sweep::Table TimeTable(const std::vector<Origin>& origins);
// If all runs lack energy for one reason, it has no rows, and its caption says so.
sweep::Table EnergyTable(const std::vector<Origin>& origins);

}  // namespace verbatim::page

#endif  // VERBATIM_ANALYSIS_PAGE_ORIGINS_H_
