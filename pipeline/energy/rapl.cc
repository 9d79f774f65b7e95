#include "pipeline/energy/rapl.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/io/file.h"
#include "base/status.h"

namespace verbatim::energy {
namespace {

// A range is tens of kilojoules, so that a counter cannot wrap twice in this time.
constexpr int kPollMs = 1000;

absl::StatusOr<std::string> ReadAttribute(const std::string& path) {
  VERBATIM_ASSIGN_OR_RETURN(const std::string text, ReadFile(path, 4096));
  return std::string(absl::StripAsciiWhitespace(text));
}

absl::StatusOr<uint64_t> ReadMicrojoules(const std::string& path) {
  VERBATIM_ASSIGN_OR_RETURN(const std::string text, ReadAttribute(path));
  uint64_t value = 0;
  if (absl::SimpleAtoi(text, &value)) return value;
  return absl::DataLossError(absl::StrCat(path, " holds no number"));
}

// Unlike the host's name, the boot id is the same in all containers on one kernel.
std::string HostIdentity() {
  std::array<char, 256> name = {};
  gethostname(name.data(), name.size() - 1);
  return ReadAttribute("/proc/sys/kernel/random/boot_id").value_or(name.data());
}

absl::StatusOr<Counter> ZoneCounter(const std::string& zone, const std::string& name,
                                    CounterEnergy::Kind kind) {
  VERBATIM_ASSIGN_OR_RETURN(const uint64_t range, ReadMicrojoules(zone + "/max_energy_range_uj"));
  const std::string path = zone + "/energy_uj";
  // Since Linux 5.10 it is for root alone, by default.
  if (!FileDescriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)).valid() && errno == EACCES) {
    return absl::PermissionDeniedError(
        absl::StrCat("no permission to read ", path, "; root can grant it"));
  }
  VERBATIM_RETURN_IF_ERROR(ReadMicrojoules(path).status());
  auto read = [path, range, last = std::optional<uint64_t>(),
               total = uint64_t{0}](int64_t) mutable -> absl::StatusOr<double> {
    VERBATIM_ASSIGN_OR_RETURN(const uint64_t now, ReadMicrojoules(path));
    if (now > range) return absl::DataLossError(absl::StrCat(path, " is beyond its range"));
    if (last) total += now >= *last ? now - *last : range - *last + now;
    last = now;
    return static_cast<double>(total) / 1e6;
  };
  return Counter{name, kind, absl::StrCat(HostIdentity(), " ", name), std::move(read), kPollMs};
}

// Each zone right below `directory`, with its name.
absl::StatusOr<std::vector<std::pair<std::string, std::string>>> Zones(
    const std::string& directory) {
  VERBATIM_ASSIGN_OR_RETURN(const std::vector<std::string> entries, ListDirectory(directory));
  std::vector<std::pair<std::string, std::string>> zones;
  for (const std::string& entry : entries) {
    if (!entry.starts_with("intel-rapl:")) continue;
    auto& [path, name] = zones.emplace_back(absl::StrCat(directory, "/", entry), "");
    VERBATIM_ASSIGN_OR_RETURN(name, ReadAttribute(path + "/name"));
  }
  return zones;
}

}  // namespace

absl::StatusOr<std::vector<Counter>> RaplCounters(const std::string& powercap) {
  absl::Status none = absl::NotFoundError("no RAPL counters in " + powercap);
  // AMD's processors go by this name too.
  const auto packages = Zones(powercap + "/intel-rapl");
  if (!packages.ok()) return absl::IsNotFound(packages.status()) ? none : packages.status();
  std::vector<Counter> counters;
  for (const auto& [package, name] : *packages) {
    // Such as package-0 or package-0-die-1.
    if (!name.starts_with("package")) continue;
    VERBATIM_ASSIGN_OR_RETURN(counters.emplace_back(),
                              ZoneCounter(package, name, CounterEnergy::CPU));
    VERBATIM_ASSIGN_OR_RETURN(const auto parts, Zones(package));
    for (const auto& [zone, part] : parts) {
      if (part != "dram") continue;
      const std::string dram = absl::StrCat(part, absl::StripPrefix(name, "package"));
      VERBATIM_ASSIGN_OR_RETURN(counters.emplace_back(),
                                ZoneCounter(zone, dram, CounterEnergy::DRAM));
    }
  }
  if (counters.empty()) return none;
  return counters;
}

}  // namespace verbatim::energy
