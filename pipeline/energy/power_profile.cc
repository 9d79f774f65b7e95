#include "pipeline/energy/power_profile.h"

#include <cmath>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "data/unicode.h"
#include "google/protobuf/json/json.h"
#include "google/protobuf/struct.pb.h"
#include "pipeline/report/text.h"

namespace verbatim::energy {
namespace {

using google::protobuf::Struct;
using google::protobuf::Value;

// No key or number that counts has any other character.
std::string AsAscii(std::string_view bytes) {
  constexpr int kNoBreakSpace = 0xA0;
  std::string text;
  for (Characters characters = Characters::OfFile(bytes); !characters.done();) {
    const int next = characters.Next();
    text += next == kNoBreakSpace ? ' ' : next >= 0 && next < 0x80 ? static_cast<char>(next) : '?';
  }
  return text;
}

// Protobuf pads its messages at random, and starts them with the path of its own types.
std::string PlaceAndProblem(const absl::Status& error) {
  const std::string text =
      absl::StrJoin(absl::StrSplit(error.message(), ' ', absl::SkipEmpty()), " ");
  const size_t place = text.find("near ");
  return text.substr(place == std::string::npos ? 0 : place, 200);
}

const Value& Member(const Struct& object, std::string_view key) {
  const auto found = object.fields().find(key);
  return found == object.fields().end() ? Value::default_instance() : found->second;
}

absl::StatusOr<double> Positive(const Value& entry, std::string_view key, std::string_view unit) {
  const double number = Member(entry.struct_value(), key).number_value();
  if (number > 0 && std::isfinite(number)) return number;
  return BadInput("\"", key, "\" must be a positive number of ", unit, ", without quotes");
}

absl::StatusOr<PowerMeasurement> ReadMeasurement(const Value& entry) {
  VERBATIM_ASSIGN_OR_RETURN(const double watts, Positive(entry, "power_limit", "watts"));
  VERBATIM_ASSIGN_OR_RETURN(const double joules, Positive(entry, "energy", "joules"));
  VERBATIM_ASSIGN_OR_RETURN(const double seconds, Positive(entry, "time", "seconds"));
  if (watts != std::floor(watts) || watts > kMaxWatts) {
    return BadInput("\"power_limit\" is ", watts, "; it takes whole watts up to ", kMaxWatts,
                    ", not milliwatts");
  }
  PowerMeasurement measurement;
  measurement.set_watts(static_cast<int>(watts));
  measurement.set_joules(joules);
  measurement.set_seconds(seconds);
  return measurement;
}

}  // namespace

absl::StatusOr<std::vector<PowerMeasurement>> ParsePowerProfile(std::string_view bytes) {
  Struct file;
  const absl::Status parsed = google::protobuf::json::JsonStringToMessage(AsAscii(bytes), &file);
  if (!parsed.ok()) return BadInput("it is no JSON object: ", PlaceAndProblem(parsed));
  std::vector<PowerMeasurement> profile;
  std::set<int> limits;
  for (const Value& entry : Member(file, "measurements").list_value().values()) {
    const std::string place = absl::StrCat("measurement ", profile.size() + 1);
    const absl::StatusOr<PowerMeasurement> read = ReadMeasurement(entry);
    VERBATIM_RETURN_IF_ERROR(WithContext(read.status(), place));
    if (!limits.insert(read->watts()).second) {
      return BadInput(place, ": ", read->watts(), " W is there twice");
    }
    profile.push_back(*read);
  }
  if (profile.empty()) return BadInput("it needs a list of \"measurements\", with at least one");
  return profile;
}

std::string PowerProfileJson(std::span<const PowerMeasurement> profile) {
  std::vector<std::string> objects;
  for (const PowerMeasurement& at : profile) {
    objects.push_back(JsonObject()
                          .Add("power_limit", at.watts())
                          .Add("energy", JsonNumber(at.joules()))
                          .Add("time", JsonNumber(at.seconds()))
                          .OneLine());
  }
  return JsonObject().Add("measurements", JsonArray(objects)).OneLine();
}

}  // namespace verbatim::energy
