#include <string>

#include "absl/log/absl_check.h"
#include "base/sha256.h"
#include "pipeline/store/record.h"
#include "tools/fuzz/fuzz.h"

std::vector<std::string> verbatim::FuzzSeeds() {
  return {EncodeRecord("a.b", {}),
          EncodeRecord("a.b", {{"f", {Sha256(""), 0}}, {"g.csv", {Sha256("g"), kMaxBlobBytes}}})};
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string text(reinterpret_cast<const char*>(data), size);
  // With its checksum put right, a mutated record meets the other checks too.
  const std::string body = text.substr(0, text.rfind("checksum "));
  for (const std::string& input : {text, body + "checksum " + verbatim::Sha256(body) + "\n"}) {
    const auto record = verbatim::DecodeRecord("a.b", input);
    if (!record.ok()) {
      ABSL_CHECK(absl::IsDataLoss(record.status()));
      continue;
    }
    ABSL_CHECK_OK(verbatim::CheckRecord("a.b", *record));
    ABSL_CHECK_EQ(verbatim::EncodeRecord("a.b", *record), input);
  }
  return 0;
}
