#include <algorithm>
#include <memory>

#include "absl/log/absl_check.h"
#include "base/array.h"
#include "base/safetensors.h"
#include "tools/fuzz/fuzz.h"

namespace verbatim {
namespace {

void Parse(const std::string& file) {
  const absl::StatusOr<Arrays> arrays = ParseSafetensors(std::make_shared<std::string>(file));
  if (!arrays.ok()) {
    ABSL_CHECK(absl::IsInvalidArgument(arrays.status()));
    return;
  }
  size_t bytes = 0;
  for (const auto& [name, array] : *arrays) {
    uint64_t elements = 1;
    for (const int64_t extent : array.shape) elements *= extent;
    ABSL_CHECK_EQ(elements, array.values<uint8_t>().size() + array.values<uint16_t>().size() +
                                array.values<int64_t>().size() + array.values<float>().size());
    // A copy reads every byte where a sanitizer sees it.
    bytes += std::string(array.bytes).size();
  }
  ABSL_CHECK_LE(bytes, file.size());
}

}  // namespace

std::vector<std::string> FuzzSeeds() {
  return {SafetensorsFile({}).Bytes(),
          SafetensorsFile({{"w", Array::Of<float>({1, 2, 3, 4, 5, 6}, {2, 3})},
                           {"step", Array::Of<int64_t>({7}, {})},
                           {"none", Array{DType::kUint16, {0, 4}, "", nullptr}},
                           {"text", Array::Of<uint8_t>({1, 2, 3}, {3})}})
              .Bytes()};
}

}  // namespace verbatim

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  std::string file(reinterpret_cast<const char*>(data), size);
  verbatim::Parse(file);
  // With its length put right, a header that has grown or shrunk is parsed too.
  const size_t end = file.rfind('}');
  if (end == std::string::npos || end < 8) return 0;
  const uint64_t length = std::min(file.find_first_not_of(' ', end + 1), size) - 8;
  file.replace(0, 8, reinterpret_cast<const char*>(&length), 8);
  verbatim::Parse(file);
  return 0;
}
