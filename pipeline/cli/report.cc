// verbatim report.

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/io/file.h"
#include "base/status.h"
#include "pipeline/cli/commands.h"
#include "pipeline/cli/console.h"
#include "pipeline/cli/outputs.h"
#include "pipeline/cli/report_content.h"
#include "pipeline/page/charts.h"
#include "pipeline/page/page.h"
#include "pipeline/report/text.h"

namespace verbatim {
namespace {

constexpr uint64_t kSampleTokens = 300;

absl::StatusOr<page::ChartOptions> ReadChartOptions(const Arguments& flags) {
  page::ChartOptions options;
  options.logarithmic = flags.Has("log");
  options.has_baseline = flags.Has("baseline");
  if (const std::string by = flags.Text("by"); !by.empty()) {
    if (by != "step" && by != "epoch") return BadInput("--by takes step or epoch, not ", by);
    options.by_epoch = by == "epoch";
  }
  if (!absl::SimpleAtod(flags.Text("from", "0"), &options.from) || !std::isfinite(options.from)) {
    return BadInput("--from takes the number of a step or an epoch, not ", flags.Text("from"));
  }
  const std::string band = flags.Text("band", "deviation");
  if (band == "interval") {
    options.band = page::Band::kInterval;
  } else if (band == "range") {
    options.band = page::Band::kRange;
  } else if (band != "deviation") {
    return BadInput("--band takes deviation, interval or range, not ", band);
  }
  return options;
}

struct File {
  std::filesystem::path path;
  Output kind;
  std::string text;
};

// If one of them is refused, none is written.
absl::Status Write(const std::vector<File>& files) {
  for (const File& file : files) {
    if (file.path.has_parent_path())
      VERBATIM_RETURN_IF_ERROR(MakeDirectories(file.path.parent_path()));
    VERBATIM_RETURN_IF_ERROR(CheckOutput(file.path, file.kind));
  }
  for (const File& file : files) {
    VERBATIM_RETURN_IF_ERROR(WriteOutput(file.path, file.kind, file.text));
    Print(Printable(file.path.string()) + "\n");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ReportCommand(Invocation& call) {
  const Arguments& flags = call.arguments();
  const bool figure_only = absl::EndsWithIgnoreCase(flags.Text("out"), ".svg");
  VERBATIM_ASSIGN_OR_RETURN(const page::ChartOptions options, ReadChartOptions(flags));
  VERBATIM_ASSIGN_OR_RETURN(const uint64_t tokens,
                            flags.Count("tokens", kSampleTokens, 0, 100'000));
  VERBATIM_ASSIGN_OR_RETURN(page::Report report,
                            GatherReport(call, figure_only ? 0 : static_cast<int64_t>(tokens)));
  report.figures = Charts(report.results, options);
  if (report.figures.empty() && (figure_only || flags.Has("from"))) {
    return BadInput("there is nothing to draw",
                    flags.Has("from") ? "; give an earlier --from" : "");
  }
  if (options.by_epoch.value_or(false) && !report.figures.empty() &&
      report.figures.front().x_label != "epoch") {
    Warn("a record does not say how long an epoch is, so the figures go by steps");
  }
  if (page::Figure chart = ToleranceChart(report.checks); !chart.lines.empty()) {
    report.figures.insert(report.figures.begin() + (report.figures.empty() ? 0 : 1),
                          std::move(chart));
  }
  if (!report.checks.empty()) Say(AsText(CheckTable(report)));

  const std::filesystem::path out =
      flags.Text("out", FileNameFor(report.results.name()) + "-report");
  if (figure_only) return Write({{out, Output::kFigure, Svg(report.figures.front())}});
  if (absl::EndsWithIgnoreCase(out.string(), ".html")) {
    return Write({{out, Output::kPage, Html(report)}});
  }
  std::vector<File> files = {{out / "report.html", Output::kPage, Html(report)}};
  for (const page::Figure& figure : report.figures) {
    files.push_back({out / (figure.name + ".svg"), Output::kFigure, Svg(figure)});
  }
  return Write(files);
}

}  // namespace verbatim
