// Whatever is accepted as a trace must print, and read back with every bit.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "evidence/trace/compare.h"
#include "evidence/trace/trace.h"
#include "pipeline/spec/identity.h"
#include "pipeline/spec/test_spec.h"
#include "tools/fuzz/fuzz.h"

namespace verbatim {
namespace {

void Fuzz(std::string_view input) {
  const absl::StatusOr<Trace> trace = ParseTrace(input, "fuzz");
  if (!trace.ok()) {
    ABSL_CHECK(absl::IsInvalidArgument(trace.status()));
    return;
  }
  const absl::StatusOr<Trace> again = ParseTrace(*PrintTrace(*trace), "again");
  ABSL_CHECK_OK(again);
  ABSL_CHECK(again->id() == trace->id() && again->result() == trace->result());
  ABSL_CHECK(CompareCurves(trace->curve(), again->curve(), 0).identical());
}

}  // namespace

std::vector<std::string> FuzzSeeds() {
  const std::string seed = absl::StrCat(
      "format: 1\ncurve { step { loss: 1.25 grad_norm: 3e-9 number: 1 } step { number: 2 loss: 0 ",
      "grad_norm: 1 validation { name: 'loss' value: 0.1 } state: '", std::string(64, 'a'),
      "' } }\nsteps: 2 id: '", ExperimentId(TestSpec()), "' spec {", kTestSpec, "}");
  const std::string thin = absl::StrReplaceAll(seed, {{"format: 1", "format: 2"},
                                                      {"number: 2", "number: 9 mean_loss: 1"},
                                                      {"\nsteps: 2", "\nsteps: 9"}});
  return {seed, *PrintTrace(*ParseTrace(thin, "seed"))};
}

}  // namespace verbatim

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  verbatim::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
