// An input is a spec, and then an override after each "\n!". Whatever is accepted must print as a
// spec with the same id.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "pipeline/spec/identity.h"
#include "pipeline/spec/spec.h"
#include "pipeline/spec/test_spec.h"
#include "tools/fuzz/fuzz.h"

namespace verbatim {
namespace {

void Fuzz(std::string_view input) {
  std::vector<std::string> parts = absl::StrSplit(input, "\n!");
  if (parts.empty()) return;
  // So that mutations also fall on overrides alone.
  if (parts.front().empty()) parts.front() = kTestSpec;
  const auto spec = ParseSpec(parts.front(), "fuzz", std::span(parts).subspan(1));
  if (!spec.ok()) {
    ABSL_CHECK(absl::IsInvalidArgument(spec.status()));
    return;
  }
  const auto again = ParseSpec(PrintSpec(*spec), "again");
  ABSL_CHECK_OK(again);
  ABSL_CHECK(ExperimentId(*again) == ExperimentId(*spec));
  ABSL_CHECK(PrintSpec(*again) == PrintSpec(*spec));
}

}  // namespace

std::vector<std::string> FuzzSeeds() {
  return {std::string(kTestSpec),
          absl::StrCat("\ufeffdescription: 'caf\u00e9\\n' # \"\r\n", PrintSpec(TestSpec())),
          absl::StrCat("\n!data.source={file {name: 'a' sha256: '", std::string(64, 'A'),
                       "' url: ['a', 'b']}}\n!data.source[0].file[0].size=3"),
          "\n!model.gpt.dropout=1e-1\n!data.[verbatim.text].context=2\n!description=a b"};
}

}  // namespace verbatim

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  verbatim::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
