#include <algorithm>
#include <string>

#include "absl/log/absl_check.h"
#include "pipeline/energy/power_profile.h"
#include "tools/fuzz/fuzz.h"

std::vector<std::string> verbatim::FuzzSeeds() {
  return {R"({"measurements": [{"power_limit": 300, "energy": 1.5e3, "time": 7.25},
                               {"power_limit": 275, "energy": 1400, "time": 8, "x": [{}]}]})"};
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace energy = verbatim::energy;
  const auto profile = energy::ParsePowerProfile({reinterpret_cast<const char*>(data), size});
  if (!profile.ok()) {
    ABSL_CHECK(absl::IsInvalidArgument(profile.status()));
    return 0;
  }
  const std::string json = energy::PowerProfileText(*profile);
  ABSL_CHECK_EQ(energy::PowerProfileText(energy::ParsePowerProfile(json).value()), json);
  const int watts = energy::ChooseLimit({}, *profile, 8);
  ABSL_CHECK_EQ(std::ranges::count(*profile, watts, &verbatim::PowerMeasurement::watts), 1);
  return 0;
}
