#include <string_view>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "base/sha256.h"
#include "base/status.h"
#include "pipeline/store/blob.h"
#include "tools/fuzz/fuzz.h"

namespace verbatim {
namespace {

std::string Content() {
  std::string content;
  for (int i = 0; i < 300; ++i) absl::StrAppend(&content, i * i, ",");
  return content;
}

ByteSink AppendTo(std::string& text) {
  return [&text](std::string_view bytes) {
    text += bytes;
    return absl::OkStatus();
  };
}

void Decode(std::string_view frame) {
  static const auto* expected = new std::string(Content());
  const auto in_two_pieces = [&](const ByteSink& sink) {
    VERBATIM_RETURN_IF_ERROR(sink(frame.substr(0, frame.size() / 3)));
    return sink(frame.substr(frame.size() / 3));
  };
  std::string content;
  const absl::Status status =
      DecodeBlob(in_two_pieces, {Sha256(*expected), expected->size()}, AppendTo(content));
  ABSL_CHECK_LE(content.size(), expected->size());
  ABSL_CHECK(status.ok() ? content == *expected : absl::IsDataLoss(status));
}

}  // namespace

// The second is a decompression bomb.
std::vector<std::string> FuzzSeeds() {
  std::vector<std::string> seeds;
  for (const std::string& content : {Content(), std::string(8 << 20, '\0')}) {
    const std::string_view piece = content;
    ABSL_CHECK_OK(EncodeBlob({&piece, 1}, AppendTo(seeds.emplace_back())));
  }
  return seeds;
}

}  // namespace verbatim

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  verbatim::Decode({reinterpret_cast<const char*>(data), size});
  return 0;
}
