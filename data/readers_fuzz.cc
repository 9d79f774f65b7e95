// Each reader of files either refuses its input or gives a dataset whose every batch can be made.
// An input is the files of one source, with kSeparator between them.
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/log/absl_check.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/extension.h"
#include "base/registry.h"
#include "data/dataset.h"
#include "data/idx.pb.h"
#include "data/movielens.pb.h"
#include "data/text.pb.h"
#include "tools/fuzz/fuzz.h"

namespace verbatim {
namespace {

constexpr std::string_view kSeparator = "~";

void Read(const Data& data, const std::vector<SourceBytes>& files) {
  const Reader reader = Registry<Reader>::Find(ChosenExtension(data)).value();
  const auto records = reader.decode(data, files);
  const auto dataset = records.ok() ? reader.open(data, *records, 42) : records.status();
  if (!dataset.ok()) {
    ABSL_CHECK(absl::IsInvalidArgument(dataset.status()));
    return;
  }
  for (const Split split : {Split::kTrain, Split::kValidation}) {
    ABSL_CHECK_GT((*dataset)->size(split), 0);
    for (int64_t example = 0; example < (*dataset)->size(split); ++example) {
      ABSL_CHECK(!(*dataset)->Batch(split, std::vector{example}).empty());
    }
  }
}

void ReadWithEveryReader(std::string_view input) {
  const std::vector<std::string> names = {"u.user", "u.item", "u.data", "more"};
  std::vector<SourceBytes> files;
  for (const std::string_view bytes : absl::StrSplit(input, absl::MaxSplits(kSeparator, 3))) {
    files.push_back({names[files.size()], std::string(bytes)});
  }
  std::vector<Data> configs(3);
  configs[0].MutableExtension(text)->set_context(2);
  configs[0].MutableExtension(text)->set_replace_non_ascii(true);
  configs[1].MutableExtension(idx)->set_classes(3);
  configs[2].MutableExtension(movielens);
  for (const Data& data : configs) Read(data, files);
}

}  // namespace

std::vector<std::string> FuzzSeeds() {
  const std::string images = {0, 0, 8, 3, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0, 2, 9, 8, 7, 6};
  const std::string labels = {0, 0, 8, 1, 0, 0, 0, 2, 2, 0};
  return {"\xEF\xBB\xBFOne line,\r\nand a caf\xC3\xA9 in another.\n",
          std::string({'\xFF', '\xFE', 'a', 0, '\x3D', '\xD8', 0, '\xDE'}),
          absl::StrJoin({images, labels, images, labels}, kSeparator),
          absl::StrJoin({"1|20|M|writer|0\n2|40|F|artist|0\n",
                         "1|Film||||0|1|0|0|0|0|0|0|0|0|0|0|0|0|0|0|0|0|1\n",
                         "1\t1\t5\t0\n2\t1\t3\t0\n1\t1\t4\t0\n"},
                        kSeparator)};
}

}  // namespace verbatim

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  verbatim::ReadWithEveryReader({reinterpret_cast<const char*>(data), size});
  return 0;
}
