#include "pipeline/measure/memory_gauge.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <cstring>

namespace verbatim {

MemoryGauge::MemoryGauge()
    : status_(open("/proc/self/status", O_RDONLY | O_CLOEXEC)),
      reset_(open("/proc/self/clear_refs", O_WRONLY | O_CLOEXEC)) {}

std::optional<MemoryGauge::Reading> MemoryGauge::ReadAndReset() const {
  std::array<char, 8192> text = {};
  // "5" sets VmHWM to VmRSS: see proc(5).
  if (pread(status_.get(), text.data(), text.size() - 1, 0) <= 0 ||
      write(reset_.get(), "5", 1) != 1) {
    return std::nullopt;
  }
  const auto bytes = [&](const char* label) -> int64_t {
    const char* line = std::strstr(text.data(), label);
    return line == nullptr ? 0 : 1024 * std::strtoll(line + std::strlen(label), nullptr, 10);
  };
  const Reading reading = {bytes("\nVmRSS:"), bytes("\nVmHWM:")};
  if (reading.bytes == 0 || reading.peak_bytes == 0) return std::nullopt;
  return reading;
}

}  // namespace verbatim
