// Whatever is accepted as a sweep or as its results must tabulate, and results must read back.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/log/absl_check.h"
#include "analysis/sweep/design.h"
#include "analysis/sweep/results.h"
#include "analysis/sweep/summary.h"
#include "pipeline/spec/identity.h"
#include "pipeline/spec/test_spec.h"
#include "tools/fuzz/fuzz.h"

namespace verbatim {

std::vector<std::string> FuzzSeeds() {
  sweep::Results results;
  sweep::Setting& setting = *results.add_setting();
  *setting.mutable_spec() = TestSpec({"target={metric: 'loss' at_most: 1}"});
  for (const int seed : {1, 2, 3}) {
    sweep::Point& point = *setting.add_point();
    point.set_seed(seed);
    point.set_id(ExperimentId(SpecOf(setting, point)));
    point.set_result(point.id());
    point.set_steps(9);
    sweep::Series& series = *point.add_curve();
    series.set_metric("val_loss");
    series.add_step(4);
    series.add_value(1.0 / seed);
  }
  Seal(results);
  return {*PrintResults(results),
          "base: 'a' seeds: [1, 2] variant { name: 'v' set: 'a=1' } grid { field: 'x.y' values: "
          "['1', '2'] }"};
}

}  // namespace verbatim

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace sweep = verbatim::sweep;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  if (sweep::KindOfText(input) == sweep::FileKind::kSweep) {
    if (const auto design = sweep::ParseSweep(input, "fuzz"); design.ok())
      Alterations(*design).IgnoreError();
  } else if (const auto results = sweep::ParseResults(input, "fuzz"); results.ok()) {
    for (const sweep::Table& table : Tables(*results)) ABSL_CHECK(!AsMarkdown(table).empty());
    ABSL_CHECK(sweep::ParseResults(*PrintResults(*results), "again")->result() ==
               results->result());
  }
  return 0;
}
