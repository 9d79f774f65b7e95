// A table is either refused or gives a dataset whose every batch can be made, and what is proposed
// for it can be decoded. An input is the files of one source, with "~" between them.
#include <cstdint>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include "absl/log/absl_check.h"
#include "absl/strings/str_split.h"
#include "base/registry.h"
#include "data/new_examples.h"
#include "data/table/propose.h"
#include "tools/fuzz/fuzz.h"

namespace verbatim::tables {
namespace {

void MakeBatches(const Dataset& dataset) {
  for (const Split split : {Split::kTrain, Split::kValidation, Split::kTest}) {
    std::vector<int64_t> examples(dataset.size(split));
    std::iota(examples.begin(), examples.end(), 0);
    ABSL_CHECK_EQ(dataset.Batch(split, examples).at("numbers").values<float>().size(),
                  examples.size() * dataset.shape().numbers);
  }
}

void Read(const CsvTable& config, const std::vector<SourceBytes>& files) {
  Data data;
  *data.MutableExtension(table) = config;
  const Reader reader = Registry<Reader>::Find("verbatim.table").value();
  const auto records = reader.decode(data, files);
  const auto dataset = records.ok() ? reader.open(data, *records, 42) : records.status();
  if (!dataset.ok()) {
    ABSL_CHECK(absl::IsInvalidArgument(dataset.status()));
    return;
  }
  MakeBatches(**dataset);
  const auto again = dynamic_cast<const ReadsNewExamples&>(**dataset).ReadNew(files);
  if (again.ok()) MakeBatches(*again->dataset);
}

void Fuzz(std::string_view input) {
  std::vector<SourceBytes> files;
  for (const std::string_view bytes : absl::StrSplit(input, absl::MaxSplits('~', 2))) {
    files.push_back({"t.csv", std::string(bytes)});
  }
  CsvTable config;
  config.add_numbers("x");
  config.add_categories("c");
  config.set_skip_other_rows(input.size() % 2 == 0);
  config.set_one_hot(input.size() % 3 == 0);
  config.set_label("y");
  Read(config, files);
  config.clear_label();
  config.add_targets("y");
  config.mutable_dialect()->set_encoding(TableDialect::WINDOWS_1252);
  config.mutable_dialect()->set_footer_rows(1);
  Read(config, files);
  if (const auto proposal = ProposeTable(files, "y"); proposal.ok()) Read(proposal->config, files);
}

}  // namespace
}  // namespace verbatim::tables

namespace verbatim {

std::vector<std::string> FuzzSeeds() {
  const std::string plain = "x,c,y\n1.5,a,0\n,b,1\n-2e3,\"a,\"\"b\",1\n4,,0\n";
  std::string wide = "\xFF\xFE";
  for (const char character : plain) wide += {character, 0};
  return {plain, wide,
          "\xEF\xBB\xBFTitle;;\r\n;;\r\nX;C;Y\r\n1.000,5;\xC3\xA9;1\r\n2,5;b;2\r\nNA;b;\r\n3;b;1",
          "x\tc\n1\ta\n\t\n3\tb\n~y\n1\n2\n1\n"};
}

}  // namespace verbatim

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  verbatim::tables::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
