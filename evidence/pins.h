// Pins: traces of finished runs, built into the program or lying in a directory. Append-only.
#ifndef VERBATIM_EVIDENCE_PINS_H_
#define VERBATIM_EVIDENCE_PINS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "evidence/trace/trace.pb.h"

namespace verbatim {

// Not yet parsed, which would cost time and need its model.
struct PinFile {
  std::string path;  // Of a built-in pin, the file's name alone.
  std::string text;
  std::string id;
  bool built_in = false;
};

// The built-in pins, then the .textproto files of `directory` unless that is empty.
absl::StatusOr<std::vector<PinFile>> ListPins(const std::string& directory);

struct AddedPin {
  std::string path;
  bool was_present = false;
  // Of the file, which for a NATIVE id may be of another run.
  std::string result;
  double tolerance = 0;
};

// Writes DIRECTORY/NAME-<12 digits of the id>.textproto, unless the directory has this pin.
// FailedPrecondition if a pin there or a built-in one has other bits under the same id, or for
// a NATIVE id a curve outside its tolerance.
absl::StatusOr<AddedPin> AddPin(const Trace& pin, const std::string& directory);

}  // namespace verbatim

#endif  // VERBATIM_EVIDENCE_PINS_H_
