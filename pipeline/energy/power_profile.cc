#include "pipeline/energy/power_profile.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/json.h"
#include "base/status.h"
#include "base/unicode.h"
#include "google/protobuf/json/json.h"
#include "google/protobuf/struct.pb.h"

namespace verbatim::energy {
namespace {

using google::protobuf::Struct;
using google::protobuf::Value;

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

int ChooseLimit(const PowerGoal& goal, std::span<const PowerMeasurement> profile, int gpus) {
  const PowerMeasurement& highest =
      *std::ranges::max_element(profile, {}, &PowerMeasurement::watts);
  const auto badness = [&](const PowerMeasurement& at) -> double {
    switch (goal.kind) {
      case PowerGoal::Kind::kEnergy:
        return at.joules();
      case PowerGoal::Kind::kTime:
        return at.seconds();
      case PowerGoal::Kind::kCost:
        return ZeusCost(goal.eta, at.joules(), highest.watts() * gpus, at.seconds());
      case PowerGoal::Kind::kSlowdown:
        break;
    }
    const bool fast_enough = at.seconds() <= goal.max_slowdown * highest.seconds();
    return fast_enough ? at.watts() : std::numeric_limits<double>::infinity();
  };
  return std::ranges::min_element(profile, {}, badness)->watts();
}

absl::StatusOr<std::vector<PowerMeasurement>> ParsePowerProfile(std::string_view bytes) {
  VERBATIM_ASSIGN_OR_RETURN(const std::string text, DecodeText(bytes));
  Struct file;
  const absl::Status parsed = google::protobuf::json::JsonStringToMessage(
      absl::StrReplaceAll(text, {{"\u00a0", " "}}), &file);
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

Json PowerProfileJson(std::span<const PowerMeasurement> profile) {
  Json measurements = Json::array();
  for (const PowerMeasurement& at : profile)
    measurements.push_back(
        {{"power_limit", at.watts()}, {"energy", at.joules()}, {"time", at.seconds()}});
  return {{"measurements", measurements}};
}

std::string PowerProfileText(std::span<const PowerMeasurement> profile) {
  return JsonText(PowerProfileJson(profile));
}

}  // namespace verbatim::energy
