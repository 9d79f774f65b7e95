#include "pipeline/fetch/own_files.h"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <string_view>

#include "absl/strings/strip.h"
#include "base/extension.h"
#include "base/io/file.h"
#include "base/registry.h"
#include "base/status.h"

namespace verbatim {
namespace {

bool IsHashed(const SourceFile& file) { return !file.name().empty() && file.has_sha256(); }

std::string_view LastPart(std::string_view path) {
  while (absl::ConsumeSuffix(&path, "/") || absl::ConsumeSuffix(&path, "/.")) continue;
  return path.empty() ? "." : path.substr(path.rfind('/') + 1);
}

// Ends in a slash. Empty for a spec that came through a pipe, whose paths are the caller's.
std::string FolderOf(const std::string& spec_path) {
  const std::unique_ptr<char, void (*)(void*)> real(realpath(spec_path.c_str(), nullptr),
                                                    std::free);
  const std::string path = real != nullptr ? real.get() : "";
  return path.substr(0, path.rfind('/') + 1);
}

absl::StatusOr<HashedFiles> Hash(const Data& data, const SourceFile& file) {
  VERBATIM_ASSIGN_OR_RETURN(const Reader reader, Registry<Reader>::Find(ChosenExtension(data)));
  return ReadOwnFiles(file.path(), reader, /*in_pieces=*/true);
}

}  // namespace

absl::Status AnchorOwnFiles(const std::string& spec_path, Data& data) {
  for (Source& source : *data.mutable_source()) {
    for (SourceFile& file : *source.mutable_file()) {
      if (file.path().empty()) continue;
      if (file.name().empty()) file.set_name(LastPart(file.path()));
      if (!file.path().starts_with('/')) file.set_path(FolderOf(spec_path) + file.path());
      if (!file.has_sha256() || !StatFile(file.path()).ok()) continue;
      VERBATIM_ASSIGN_OR_RETURN(const HashedFiles found, Hash(data, file));
      if (found.sha256 == file.sha256()) continue;
      return BadInput(file.path(), " has SHA-256 ", found.sha256, ", but ", spec_path, " gives ",
                      file.sha256(), "; if you changed it on purpose, update or remove that field");
    }
  }
  return absl::OkStatus();
}

bool HasAllHashes(const Data& data) {
  return std::ranges::all_of(data.source(), [](const Source& source) {
    return std::ranges::all_of(source.file(), IsHashed);
  });
}

absl::Status HashOwnFiles(Data& data) {
  for (int s = 0; s < data.source_size(); ++s) {
    for (int f = 0; f < data.source(s).file_size(); ++f) {
      SourceFile& file = *data.mutable_source(s)->mutable_file(f);
      if (IsHashed(file)) continue;
      if (file.path().empty()) {
        return BadInput("data.source[", s, "].file[", f, "] needs a path, or a name and a sha256");
      }
      if (file.name().empty()) file.set_name(LastPart(file.path()));
      if (file.has_sha256()) continue;
      VERBATIM_ASSIGN_OR_RETURN(const HashedFiles found, Hash(data, file));
      file.set_sha256(found.sha256);
      file.set_size(static_cast<int64_t>(found.size));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<HashedFiles> ReadOwnFiles(const std::string& path, const Reader& reader,
                                         bool in_pieces) {
  const bool folder = IsFolder(path);
  if (folder && reader.wants_from_folder == nullptr) {
    return BadInput(path, " is a folder, but this reader takes files; name each of them");
  }
  absl::StatusOr<HashedFiles> found =
      folder ? HashFolder(path, reader.wants_from_folder, in_pieces) : HashFile(path, in_pieces);
  if (!found.ok()) return BadInput(found.status().message());
  if (found->files.empty()) return BadInput(path, " holds no file that this reader takes");
  return found;
}

}  // namespace verbatim
