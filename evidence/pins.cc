#include "evidence/pins.h"

#include <cstddef>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/io/file.h"
#include "base/sha256.h"
#include "base/status.h"
#include "base/text.h"
#include "evidence/trace/closeness.h"
#include "evidence/trace/compare.h"
#include "evidence/trace/trace.h"
#include "pipeline/spec/catalogue.h"
#include "pipeline/spec/native.h"

namespace verbatim {
namespace {

absl::StatusOr<std::string> IdOf(const PinFile& pin) {
  constexpr std::string_view kLabel = "\nid: \"";
  if (const size_t label = pin.text.find(kLabel); label != std::string::npos) {
    std::string id = pin.text.substr(label + kLabel.size(), 64);
    if (IsSha256(id)) return id;
  }
  VERBATIM_ASSIGN_OR_RETURN(const Trace trace, ParseTrace(pin.text, pin.path));
  return trace.id();
}

absl::Status CheckAgreement(const PinFile& file, const Trace& old, const Trace& pin) {
  if (IsNative(pin.spec())) {
    const Closeness closeness =
        MeasureCloseness(old.curve(), pin.curve(), old.tolerance(), /*ended=*/true);
    if (closeness.within_tolerance()) return absl::OkStatus();
    return absl::FailedPreconditionError(absl::StrCat(file.path,
                                                      " pins another curve under this id. ",
                                                      closeness.summary, " Pins are append-only."));
  }
  const Comparison curves =
      CompareCurves(WithCommonStates(old.curve(), pin.curve()), pin.curve(), old.tolerance());
  if (curves.identical() && old.result() == pin.result()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat(file.path, " pins other bits under this id: the result ", old.result(), ", not ",
                   pin.result(), ". ", curves.summary,
                   " Pins are append-only; code that changes bits needs a new field in the spec."));
}

}  // namespace

absl::StatusOr<std::vector<PinFile>> ListPins(const std::string& directory) {
  std::vector<PinFile> pins;
  for (const auto& [name, text] : BuiltIn().pins) pins.push_back({name, text, "", true});
  if (!directory.empty()) {
    const absl::StatusOr<std::vector<std::string>> names = ListDirectory(directory);
    if (!names.ok()) return BadInput("--pins: ", names.status().message());
    for (const std::string& name : *names) {
      if (!name.ends_with(".textproto") || name.starts_with('.')) continue;
      const std::string path = absl::StrCat(directory, "/", name);
      VERBATIM_ASSIGN_OR_RETURN(std::string text, ReadFile(path, kMaxTraceBytes));
      pins.push_back({path, std::move(text), "", false});
    }
  }
  for (PinFile& pin : pins) {
    VERBATIM_ASSIGN_OR_RETURN(pin.id, IdOf(pin));
  }
  return pins;
}

absl::StatusOr<AddedPin> AddPin(const Trace& pin, const std::string& directory) {
  VERBATIM_ASSIGN_OR_RETURN(const std::string text, PrintTrace(pin));
  VERBATIM_RETURN_IF_ERROR(MakeDirectories(directory));
  VERBATIM_ASSIGN_OR_RETURN(const std::vector<PinFile> files, ListPins(directory));
  AddedPin added = {absl::StrCat(directory, "/", FileNameFor(pin.spec().name()), "-",
                                 pin.id().substr(0, 12), ".textproto"),
                    false, pin.result(), pin.tolerance()};
  for (const PinFile& file : files) {
    if (file.id != pin.id()) continue;
    VERBATIM_ASSIGN_OR_RETURN(const Trace old, ParseTrace(file.text, file.path));
    VERBATIM_RETURN_IF_ERROR(CheckAgreement(file, old, pin));
    if (!file.built_in) added = {file.path, true, old.result(), old.tolerance()};
  }
  if (added.was_present) return added;
  if (StatFile(added.path).ok()) {
    return absl::FailedPreconditionError(added.path + " pins another id; use --set name=OTHER");
  }
  VERBATIM_RETURN_IF_ERROR(WriteFile(added.path, text));
  return added;
}

}  // namespace verbatim
