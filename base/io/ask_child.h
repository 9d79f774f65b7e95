#ifndef VERBATIM_BASE_IO_ASK_CHILD_H_
#define VERBATIM_BASE_IO_ASK_CHILD_H_

#include <cstddef>
#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "base/io/processes.h"

namespace verbatim {

// What `work` returns in a forked child. It serves for libraries that start once in a process.
inline absl::StatusOr<std::string> AskChild(
    const std::function<absl::StatusOr<std::string>()>& work) {
  absl::StatusOr<std::string> answer;
  RunInProcesses({
      .count = 1,
      .run =
          [&](size_t) {
            const absl::StatusOr<std::string> own = work();
            return static_cast<char>(own.status().code()) +
                   own.value_or(std::string(own.status().message()));
          },
      .done = [&](size_t, const absl::StatusOr<std::string>& given) { answer = given; },
      .stop = [] { return false; },
  });
  if (!answer.ok()) return answer;
  if (answer->empty()) return absl::AbortedError("its process gave no answer");
  const auto code = static_cast<absl::StatusCode>(answer->front());
  if (code != absl::StatusCode::kOk) return absl::Status(code, answer->substr(1));
  return answer->substr(1);
}

}  // namespace verbatim

#endif  // VERBATIM_BASE_IO_ASK_CHILD_H_
