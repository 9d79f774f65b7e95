#include "pipeline/spec/data_overrides.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace verbatim {
namespace {

// Whether they name other bytes. A URL or a size only helps to find those.
bool Differ(const SourceFile& a, const SourceFile& b) {
  return a.path() != b.path() || !absl::EqualsIgnoreCase(a.sha256(), b.sha256());
}

bool Differ(const Source& a, const Source& b) {
  return !std::ranges::equal(a.file(), b.file(), [](const SourceFile& x, const SourceFile& y) {
    return !Differ(x, y) && x.name() == y.name();
  });
}

std::string ReaderOf(Data data) {
  data.clear_source();
  data.clear_records_sha256();
  data.clear_credit();
  return data.SerializeAsString();
}

}  // namespace

void DataOverrides::Note(const std::string& path, const Data& before, Data& data) {
  if (path == "data") *this = {};
  if (!path.starts_with("data.")) return;
  given_.insert(path);
  bool other_files = data.source_size() != before.source_size();
  for (int s = 0; s < data.source_size(); ++s) {
    if (s < before.source_size() && !Differ(before.source(s), data.source(s))) continue;
    other_files = true;
    changed_sources_.insert(s);
    for (int f = 0; f < data.source(s).file_size(); ++f) {
      const std::string prefix = absl::StrCat("data.source[", s, "].file[", f, "].");
      SourceFile& file = *data.mutable_source(s)->mutable_file(f);
      if (!path.starts_with(prefix) || !Differ(before.source(s).file(f), file)) continue;
      const auto stale = [&](const char* field) { return !given_.contains(prefix + field); };
      if (stale("size")) file.clear_size();
      if (path != prefix + "path" || file.path().empty()) continue;
      if (stale("sha256")) file.clear_sha256();
      if (stale("url")) file.clear_url();
      // Among several files, the name tells the reader which this is.
      if (stale("name") && data.source(s).file_size() == 1) file.clear_name();
    }
  }
  if (other_files && !given_.contains("data.credit")) data.clear_credit();
  if ((other_files || ReaderOf(before) != ReaderOf(data)) &&
      !given_.contains("data.records_sha256")) {
    data.clear_records_sha256();
  }
}

// The other sources are no alternatives to one that has changed, unless the user gave them all.
void DataOverrides::Finish(Data& data) const {
  if (changed_sources_.empty() || given_.contains("data.source")) return;
  for (int s = data.source_size() - 1; s >= 0; --s) {
    if (!changed_sources_.contains(s)) data.mutable_source()->DeleteSubrange(s, 1);
  }
}

}  // namespace verbatim
