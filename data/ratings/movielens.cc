// The reader of MovieLens-100K's three tables. Titles, dates and postcodes are not read, so their
// encoding does not matter.
#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/registry.h"
#include "base/status.h"
#include "data/formats/unpack.h"
#include "data/ratings/movielens.pb.h"
#include "data/ratings/ratings.h"

namespace verbatim {
namespace {

constexpr int64_t kMostIds = 65535;
constexpr size_t kFirstGenreField = 5;

using Fields = std::vector<std::string_view>;

// Passes each line that is not blank to `row`, and gives its errors their place.
absl::Status ForEachRow(const SourceBytes& file, char separator, size_t columns,
                        absl::FunctionRef<absl::Status(const Fields&)> row) {
  if (file.bytes.find('\0') != std::string::npos) {
    return BadInput(file.name, ": holds zero bytes, as UTF-16 does; save it as UTF-8");
  }
  const char line_end = file.bytes.find('\n') == std::string::npos ? '\r' : '\n';
  int64_t number = 0;
  for (const std::string_view line :
       absl::StrSplit(absl::StripPrefix(file.bytes, "\xEF\xBB\xBF"), line_end)) {
    ++number;
    if (absl::StripAsciiWhitespace(line).empty()) continue;
    Fields fields = absl::StrSplit(line, separator);
    for (std::string_view& field : fields) field = absl::StripAsciiWhitespace(field);
    const absl::Status status =
        fields.size() == columns
            ? row(fields)
            : BadInput("the line has ", fields.size(), " fields, but needs ", columns, " with ",
                       separator == '\t' ? "tabs" : "|", " between them");
    if (!status.ok()) return WithContext(status, absl::StrCat(file.name, ":", number));
  }
  return absl::OkStatus();
}

absl::StatusOr<uint16_t> Whole(std::string_view text, std::string_view what, int64_t least,
                               int64_t most) {
  int64_t value = 0;
  if (absl::SimpleAtoi(text, &value) && value >= least && value <= most) return value;
  return BadInput(what, " is \"", absl::CHexEscape(text.substr(0, 40)),
                  "\" but must be a whole number from ", least, " to ", most);
}

absl::Status CheckId(std::string_view text, size_t rows_before) {
  VERBATIM_ASSIGN_OR_RETURN(const size_t id, Whole(text, "the id", 1, kMostIds));
  if (id == rows_before + 1) return absl::OkStatus();
  return BadInput("the id is ", id, " but must be ", rows_before + 1, "; ids count up from 1");
}

absl::Status ReadUsers(const SourceBytes& file, std::vector<uint16_t>& users) {
  // Occupations are words. They are numbered in alphabetical order once all are known.
  std::map<std::string, std::vector<size_t>> cells_by_occupation;
  VERBATIM_RETURN_IF_ERROR(ForEachRow(file, '|', 5, [&](const Fields& fields) -> absl::Status {
    VERBATIM_RETURN_IF_ERROR(CheckId(fields[0], users.size() / 3));
    VERBATIM_ASSIGN_OR_RETURN(const uint16_t age, Whole(fields[1], "the age", 0, 150));
    const std::string gender = absl::AsciiStrToUpper(fields[2]);
    if (gender != "M" && gender != "F") return BadInput("the gender must be M or F");
    users.insert(users.end(), {age, static_cast<uint16_t>(gender == "M"), 0});
    cells_by_occupation[absl::AsciiStrToLower(fields[3])].push_back(users.size() - 1);
    return absl::OkStatus();
  }));
  uint16_t number = 0;
  for (const auto& [occupation, cells] : cells_by_occupation) {
    for (const size_t cell : cells) users[cell] = number;
    ++number;
  }
  return absl::OkStatus();
}

absl::Status ReadGenres(const SourceBytes& file, std::vector<uint16_t>& genres) {
  const size_t columns = kFirstGenreField + RatingTables::kGenres;
  return ForEachRow(file, '|', columns, [&](const Fields& fields) -> absl::Status {
    VERBATIM_RETURN_IF_ERROR(CheckId(fields[0], genres.size() / RatingTables::kGenres));
    for (const std::string_view flag : std::span(fields).subspan(kFirstGenreField)) {
      VERBATIM_ASSIGN_OR_RETURN(genres.emplace_back(), Whole(flag, "a genre's flag", 0, 1));
    }
    return absl::OkStatus();
  });
}

absl::Status ReadRatings(const SourceBytes& file, RatingTables& tables) {
  const int64_t users = std::ssize(tables.users) / 3;
  const int64_t films = std::ssize(tables.genres) / RatingTables::kGenres;
  return ForEachRow(file, '\t', 4, [&](const Fields& fields) -> absl::Status {
    VERBATIM_ASSIGN_OR_RETURN(uint16_t user, Whole(fields[0], "the user", 1, users));
    VERBATIM_ASSIGN_OR_RETURN(uint16_t film, Whole(fields[1], "the film", 1, films));
    VERBATIM_ASSIGN_OR_RETURN(const uint16_t stars, Whole(fields[2], "the rating", 1, 5));
    tables.ratings.insert(tables.ratings.end(), {--user, --film, stars});
    return absl::OkStatus();
  });
}

absl::StatusOr<Arrays> Decode(const Data& /*data*/, std::span<const SourceBytes> source) {
  constexpr std::array<std::string_view, 3> kNames = {"u.user", "u.item", "u.data"};
  VERBATIM_ASSIGN_OR_RETURN(const std::vector<SourceBytes> files, FindFiles(source, kNames));
  RatingTables tables;
  VERBATIM_RETURN_IF_ERROR(ReadUsers(files[0], tables.users));
  VERBATIM_RETURN_IF_ERROR(ReadGenres(files[1], tables.genres));
  VERBATIM_RETURN_IF_ERROR(ReadRatings(files[2], tables));
  return std::move(tables).ToRecords();
}

absl::StatusOr<std::unique_ptr<Dataset>> Open(const Data& data, const Arrays& records,
                                              uint64_t split_seed) {
  const auto& config = data.GetExtension(movielens);
  return OpenRatings(records, {config.train_fraction(), config.test_fraction()}, split_seed);
}

const bool kRegistered = Registry<Reader>::Add("verbatim.movielens", {Decode, Open});

}  // namespace
}  // namespace verbatim
