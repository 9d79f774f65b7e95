#include "pipeline/eval/new_files.h"

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "base/extension.h"
#include "base/io/file.h"
#include "base/registry.h"
#include "base/status.h"
#include "data/tokens/token_windows.h"
#include "pipeline/fetch/data_directory.h"

namespace verbatim {
namespace {

absl::StatusOr<std::vector<SourceBytes>> Load(const std::string& path) {
  absl::StatusOr<std::string> bytes = ReadFile(path, kMaxSourceBytes);
  if (!bytes.ok()) return BadInput(bytes.status().message());
  std::vector<SourceBytes> files;
  files.push_back({path, *std::move(bytes)});
  return files;
}

// A text's records are its tokens, whatever else the data holds.
absl::StatusOr<NewExamples> NewText(const Reader& reader, const Data& data, const DataShape& shape,
                                    std::span<const SourceBytes> files) {
  VERBATIM_ASSIGN_OR_RETURN(const Arrays records, reader.decode(data, files));
  const Array* text = FindArray(records, "tokens", DType::kUint8, 1);
  if (text == nullptr) return BadInput("[", ChosenExtension(data), "] gives no characters");
  const std::span<const uint8_t> bytes = text->values<uint8_t>();
  absl::StatusOr<NewExamples> windows =
      NewWindows(shape, Array::Of(std::vector<uint16_t>(bytes.begin(), bytes.end()), text->shape));
  VERBATIM_RETURN_IF_ERROR(WithContext(windows.status(), files[0].name));
  return windows;
}

}  // namespace

absl::StatusOr<NewExamples> ReadNewFiles(const Data& data, const Dataset& trained,
                                         const std::string& path) {
  VERBATIM_ASSIGN_OR_RETURN(const Reader reader, Registry<Reader>::Find(ChosenExtension(data)));
  const auto* reads_new = dynamic_cast<const ReadsNewExamples*>(&trained);
  if (reads_new == nullptr && !(reader.reads_files && trained.tokenizer() != nullptr)) {
    return BadInput("[", ChosenExtension(data), "] cannot read a new file; use --split");
  }
  VERBATIM_ASSIGN_OR_RETURN(const std::vector<SourceBytes> files, Load(path));
  return reads_new != nullptr ? reads_new->ReadNew(files)
                              : NewText(reader, data, trained.shape(), files);
}

}  // namespace verbatim
