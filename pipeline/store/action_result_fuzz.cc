#include "absl/log/absl_check.h"
#include "base/sha256.h"
#include "pipeline/store/record.h"
#include "pipeline/store/remote_cache.h"
#include "tools/fuzz/fuzz.h"

namespace verbatim {
namespace {

Record Original() { return {{"f", {Sha256(""), 0}}, {"g.csv", {Sha256("g"), 1 << 20}}}; }

}  // namespace

std::vector<std::string> FuzzSeeds() { return {EncodeActionResult("a.b", Original())}; }

}  // namespace verbatim

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto record =
      verbatim::DecodeActionResult("a.b", {reinterpret_cast<const char*>(data), size});
  ABSL_CHECK(record.ok() ? *record == verbatim::Original() : absl::IsDataLoss(record.status()));
  return 0;
}
