#include "pipeline/fetch/sources.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/io/http.h"
#include "base/sha256.h"
#include "base/status.h"
#include "pipeline/fetch/data_directory.h"

namespace verbatim {
namespace {

constexpr int kTries = 3;
constexpr uint64_t kMaxUnsizedDownloadBytes = uint64_t{1} << 30;
constexpr std::string_view kContent = "content";

using Found = DataDirectory::Found;  // The path is empty unless it is in the data directory.

std::string SourceKey(const SourceFile& file) { return "source." + file.sha256(); }

// One search for the files of a spec.
class Search {
 public:
  Search(DataDirectory& directory, Store& store, const FetchOptions& options)
      : directory_(directory), store_(store), options_(options) {}

  // The index of the source, and its files.
  absl::StatusOr<std::pair<int, std::vector<Found>>> Run(const Data& data) {
    std::string missing;
    for (const bool use_network : {false, true}) {
      if (use_network && options_.offline) break;
      missing.clear();
      for (int index = 0; index < data.source_size(); ++index) {
        absl::StatusOr<std::vector<Found>> files = Gather(data.source(index), use_network);
        if (files.ok()) return std::pair(index, *std::move(files));
        if (!absl::IsNotFound(files.status())) return files.status();
        absl::StrAppend(&missing, index == 0 ? "" : "or else:\n", files.status().message());
      }
    }
    return BadInput("missing data", options_.offline ? " (offline, so nothing is downloaded)" : "",
                    ":\n", missing, "Put the files, under any names, in ", directory_.path(),
                    " or the directory given by --data_dir.");
  }

 private:
  // NotFound lists the files that cannot be had.
  absl::StatusOr<std::vector<Found>> Gather(const Source& source, bool use_network) {
    std::vector<Found> files;
    uint64_t bytes = 0;
    std::string missing;
    for (const SourceFile& file : source.file()) {
      std::vector<std::string> notes;
      std::optional<Found> found = directory_.Find(file, notes);
      if (!found.has_value()) found = FromStore(file, use_network);
      if (!found.has_value() && use_network && missing.empty()) {
        VERBATIM_ASSIGN_OR_RETURN(found, Download(file, notes));
      }
      if (!found.has_value()) {
        missing += Describe(file, notes);
        continue;
      }
      bytes += found->bytes.size();
      if (bytes > kMaxSourceBytes) {
        return BadInput(file.name(), ": a source may hold ", kMaxSourceBytes, " bytes in all");
      }
      if (found->path.empty()) {
        for (const std::string& note : notes) store_.Warn(absl::StrCat(file.name(), ": ", note));
      }
      files.push_back(*std::move(found));
    }
    if (!missing.empty()) return absl::NotFoundError(missing);
    return files;
  }

  std::optional<Found> FromStore(const SourceFile& file, bool use_network) {
    const Store::Check check = [&](const StoreEntry& entry) {
      const auto content = entry.record.find(kContent);
      const bool right = content != entry.record.end() && content->second.sha256 == file.sha256();
      return right ? absl::OkStatus() : absl::DataLossError("it holds another file");
    };
    const std::string key = SourceKey(file);
    auto entry = use_network ? store_.Get(key, check) : store_.GetLocal(key, check);
    if (!entry.has_value()) return std::nullopt;
    return Found{"", std::move(entry->files[std::string(kContent)])};
  }

  absl::StatusOr<std::optional<Found>> Download(const SourceFile& file,
                                                std::vector<std::string>& notes) {
    if (std::cmp_greater(file.size(), kMaxSourceBytes)) {
      return BadInput(file.name(), ": a source may hold ", kMaxSourceBytes, " bytes in all");
    }
    for (const std::string& url : file.url()) {
      absl::StatusOr<std::string> bytes = GetWithRetries(file, url);
      if (absl::IsCancelled(bytes.status())) return WithContext(bytes.status(), file.name());
      if (bytes.ok() && Sha256(*bytes) == file.sha256()) {
        VERBATIM_RETURN_IF_ERROR(store_.Put(SourceKey(file), {{std::string(kContent), {*bytes}}}));
        return Found{"", *std::move(bytes)};
      }
      const bool needs_size = absl::IsOutOfRange(bytes.status()) && !file.has_size();
      notes.push_back(absl::StrCat(
          WithoutCredentials(url), bytes.ok() ? " gave another file: " : " failed: ",
          bytes.ok() ? DescribeMismatch(file, *bytes) : std::string(bytes.status().message()),
          needs_size ? "; state the file's size in the spec" : ""));
    }
    return std::nullopt;
  }

  absl::StatusOr<std::string> GetWithRetries(const SourceFile& file, const std::string& url) const {
    const auto size = static_cast<uint64_t>(file.size());
    HttpRequest request;
    request.url = url;
    request.follow_redirects = true;
    // Twice the size lets a file with converted line ends arrive, and be recognised.
    request.max_response_bytes =
        file.has_size() ? std::min(2 * size, kMaxSourceBytes) : kMaxUnsizedDownloadBytes;
    request.progress = [&](uint64_t received, uint64_t expected) {
      if (options_.progress) options_.progress(file.name(), received, size > 0 ? size : expected);
      return !Stopped();
    };
    for (int tried = 1;; ++tried) {
      absl::StatusOr<std::string> bytes = SendHttp(request);
      if (tried == kTries || !absl::IsUnavailable(bytes.status())) return bytes;
      absl::SleepFor(options_.retry_pause * (1 << (tried - 1)));
      if (Stopped()) return absl::CancelledError("interrupted");
    }
  }

  bool Stopped() const { return options_.stop != nullptr && *options_.stop; }

  static std::string Describe(const SourceFile& file, const std::vector<std::string>& notes) {
    std::string text = absl::StrCat("  ", file.name(), "\n    SHA-256 ", file.sha256(), "\n");
    for (const std::string& url : file.url()) {
      absl::StrAppend(&text, "    from ", WithoutCredentials(url), "\n");
    }
    if (file.url().empty()) text += "    the spec gives no URL for it\n";
    for (const std::string& note : notes) absl::StrAppend(&text, "    ", note, "\n");
    return text;
  }

  DataDirectory& directory_;
  Store& store_;
  const FetchOptions& options_;
};

}  // namespace

absl::StatusOr<LoadedSource> LoadSource(const Data& data, Store& store,
                                        const FetchOptions& options) {
  VERBATIM_ASSIGN_OR_RETURN(DataDirectory directory, DataDirectory::Open(options.data_directory));
  VERBATIM_ASSIGN_OR_RETURN(auto found, Search(directory, store, options).Run(data));
  LoadedSource loaded{found.first, {}};
  const Source& source = data.source(found.first);
  for (int i = 0; i < source.file_size(); ++i) {
    loaded.files.push_back({source.file(i).name(), std::move(found.second[i].bytes)});
  }
  return loaded;
}

absl::StatusOr<std::vector<FetchedFile>> FetchIntoDataDirectory(const Data& data, Store& store,
                                                                const FetchOptions& options) {
  std::vector<FetchedFile> fetched;
  if (data.source().empty()) return fetched;
  VERBATIM_ASSIGN_OR_RETURN(DataDirectory directory, DataDirectory::Open(options.data_directory));
  VERBATIM_ASSIGN_OR_RETURN(const auto found, Search(directory, store, options).Run(data));
  const Source& source = data.source(found.first);
  for (int i = 0; i < source.file_size(); ++i) {
    const auto& [path, bytes] = found.second[i];
    fetched.push_back({path, bytes.size(), !path.empty()});
    if (path.empty()) {
      VERBATIM_ASSIGN_OR_RETURN(fetched.back().path, directory.Add(source.file(i), bytes));
    }
  }
  return fetched;
}

}  // namespace verbatim
