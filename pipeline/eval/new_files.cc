#include "pipeline/eval/new_files.h"

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/strip.h"
#include "base/extension.h"
#include "base/io/file.h"
#include "base/registry.h"
#include "base/status.h"
#include "data/tokens/token_windows.h"
#include "data/unicode.h"
#include "pipeline/fetch/file_bytes.h"

namespace verbatim {
namespace {

absl::StatusOr<std::vector<SourceBytes>> Load(const std::string& path, const Reader& reader) {
  std::vector<SourceBytes> files;
  if (!IsFolder(path)) {
    files.push_back({path, ""});
  } else if (reader.wants_from_folder != nullptr) {
    VERBATIM_ASSIGN_OR_RETURN(const std::vector<std::string> paths,
                              ListWanted(path, [](std::string_view) { return true; }));
    for (const std::string& below : paths) {
      // New files need not lie in the folder of a class.
      if (!reader.wants_from_folder("class/" + below)) continue;
      files.push_back({absl::StrCat(absl::StripSuffix(path, "/"), "/", below), "", below});
    }
  }
  if (files.empty()) return BadInput(path, " is a folder, and this reader takes no file from it");
  uint64_t allowance = kMaxSourceBytes;
  for (SourceBytes& file : files) {
    VERBATIM_ASSIGN_OR_RETURN(file.bytes, ReadFile(file.name, allowance));
    allowance -= file.bytes.size();
  }
  return files;
}

// The records are those of data/character_windows.h.
absl::StatusOr<std::string> TextOf(const Arrays& records) {
  if (const Array* ascii = FindArray(records, "tokens", DType::kUint8, 1)) {
    return std::string(ascii->bytes);
  }
  const Array* indices = FindArray(records, "tokens", DType::kUint16, 1);
  const Array* characters = FindArray(records, "characters", DType::kInt64, 1);
  if (indices == nullptr || characters == nullptr) return BadInput("the reader gives no text");
  std::string text;
  for (const uint16_t index : indices->values<uint16_t>()) {
    AppendUtf8(characters->values<int64_t>()[index], text);
  }
  return text;
}

// A new text has other characters than the training data, whose numbers for them count.
absl::StatusOr<NewExamples> NewText(const Arrays& records, const Dataset& trained) {
  VERBATIM_ASSIGN_OR_RETURN(const std::string text, TextOf(records));
  VERBATIM_ASSIGN_OR_RETURN(const std::vector<int64_t> encoded, trained.tokenizer()->Encode(text));
  return NewWindows(
      trained.shape(),
      Array::Of(std::vector<uint16_t>(encoded.begin(), encoded.end()), {std::ssize(encoded)}));
}

}  // namespace

absl::StatusOr<NewExamples> ReadNewFiles(const Data& data, const Dataset& trained,
                                         const std::string& path) {
  VERBATIM_ASSIGN_OR_RETURN(const Reader reader, Registry<Reader>::Find(ChosenExtension(data)));
  const auto* reads_new = dynamic_cast<const ReadsNewExamples*>(&trained);
  if (reads_new == nullptr && !(reader.reads_files && trained.tokenizer() != nullptr)) {
    return BadInput("[", ChosenExtension(data), "] cannot read a new file; use --split");
  }
  const absl::StatusOr<std::vector<SourceBytes>> files = Load(path, reader);
  if (!files.ok()) return BadInput(files.status().message());
  if (reads_new != nullptr) return reads_new->ReadNew(*files);
  VERBATIM_ASSIGN_OR_RETURN(const Arrays records, reader.decode(data, *files));
  absl::StatusOr<NewExamples> examples = NewText(records, trained);
  VERBATIM_RETURN_IF_ERROR(WithContext(examples.status(), path));
  return examples;
}

}  // namespace verbatim
