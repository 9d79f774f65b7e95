// An input is an archive or, since hashes stop most mutations of one, the contents of its files,
// which are packed with the right hashes.

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/io/file.h"
#include "evidence/bundle/bundle.h"
#include "evidence/bundle/test_bundle.h"
#include "tools/fuzz/fuzz.h"

namespace verbatim {
namespace {

constexpr std::string_view kSeparator = "\x01";

const std::string& SeedPath() {
  static const std::string* const path = [] {
    const char* directory = std::getenv("TEST_TMPDIR");
    auto* name = new std::string(absl::StrCat(directory ? directory : ".", "/seed.tar"));
    ABSL_CHECK_OK(WriteBundle(*name, TestContent()));
    return name;
  }();
  return *path;
}

void Fuzz(std::string_view input) {
  std::string bytes(input);
  if (absl::ConsumePrefix(&input, kSeparator)) {
    TarFiles files = Unpack(SeedPath());
    const std::vector<std::string_view> texts = absl::StrSplit(input, kSeparator);
    for (size_t i = 0; i < files.size() && i < texts.size(); ++i) {
      // The mutator favours the start, so that is not spent on VERSION.
      files[(i + 3) % files.size()].second = texts[i];
    }
    bytes = Pack(files);
  }
  const FileDescriptor file(memfd_create("bundle", 0));
  ABSL_CHECK(write(file.get(), bytes.data(), bytes.size()) == static_cast<ssize_t>(bytes.size()));
  const auto bundle = Bundle::Open(absl::StrCat("/proc/self/fd/", file.get()));
  if (!bundle.ok()) {
    ABSL_CHECK(absl::IsInvalidArgument(bundle.status())) << bundle.status();
    return;
  }
  ABSL_CHECK(bundle->run().steps_per_epoch() > 0);
  ABSL_CHECK(ResultHash(Sha256(*bundle->ReadMetrics()), Sha256(*bundle->ReadWeights())) ==
             bundle->run().result());
}

}  // namespace

std::vector<std::string> FuzzSeeds() {
  const TarFiles files = Unpack(SeedPath());
  std::string contents;
  for (size_t i = 0; i < files.size(); ++i) {
    absl::StrAppend(&contents, kSeparator, files[(i + 3) % files.size()].second);
  }
  return {Pack(files), contents};
}

}  // namespace verbatim

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  verbatim::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
