// For tests: GPUs for fake_nvml.cc, and a powercap tree as the kernel lays it out.
#ifndef VERBATIM_PIPELINE_ENERGY_FAKE_MACHINE_H_
#define VERBATIM_PIPELINE_ENERGY_FAKE_MACHINE_H_

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/io/test_support.h"

namespace verbatim::energy {

class FakeMachine {
 public:
  static constexpr int kOriginalWatts = 180;
  static constexpr int64_t kRangeMicrojoules = 262'143'328'850;

  // It has no device yet.
  FakeMachine() {
    std::filesystem::create_directories(gpus_);
    setenv("FAKE_NVML_DIR", gpus_.c_str(), 1);
    // For the locks on GPUs.
    setenv("XDG_CACHE_HOME", root_.c_str(), 1);
  }

  static std::string LibraryDirectory() {
    return absl::StrCat(std::getenv("TEST_SRCDIR"), "/", std::getenv("TEST_WORKSPACE"),
                        "/pipeline/energy");
  }
  static std::string Library() { return LibraryDirectory() + "/libnvidia-ml.so.1"; }
  std::string powercap() const { return root_ + "/powercap"; }

  // Its limit may be 100 to 200 W, and its UUID is GPU-Nabc.
  void AddGpu() {
    const int gpu = gpu_count_++;
    SetGpu(gpu, "name", "Fake");
    SetGpu(gpu, "lowest", 100'000);
    SetGpu(gpu, "highest", 200'000);
    SetGpu(gpu, "limits", 1000 * kOriginalWatts);
    SetGpu(gpu, "uuid", absl::StrCat("GPU-", gpu, "abc"));
  }

  void SetGpu(int gpu, const std::string& file, const absl::AlphaNum& value) const {
    Put(absl::StrCat(gpus_, "/", gpu), file, value);
  }

  // Every limit that the GPU has had, in watts.
  std::vector<int> Limits(int gpu = 0) const {
    std::ifstream file(absl::StrCat(gpus_, "/", gpu, "/limits"));
    std::vector<int> limits;
    for (int milliwatts = 0; file >> milliwatts;) limits.push_back(milliwatts / 1000);
    return limits;
  }

  // `zone` is such as "0", or "0:1" for a part of that package.
  void AddZone(const std::string& zone, const std::string& name) const {
    SetZone(zone, "name", name);
    SetZone(zone, "max_energy_range_uj", kRangeMicrojoules);
    SetZone(zone, "energy_uj", 0);
  }

  void SetZone(const std::string& zone, const std::string& file,
               const absl::AlphaNum& value) const {
    Put(ZoneDirectory(zone), file, value);
  }

  std::string ZoneDirectory(const std::string& zone) const {
    const std::string package =
        absl::StrCat(powercap(), "/intel-rapl/intel-rapl:", zone.substr(0, 1));
    return zone.size() == 1 ? package : absl::StrCat(package, "/intel-rapl:", zone);
  }

 private:
  // A poller must never see half a file.
  static void Put(const std::string& directory, const std::string& file,
                  const absl::AlphaNum& value) {
    std::filesystem::create_directories(directory);
    std::ofstream(directory + "/new") << value.Piece() << "\n";
    std::filesystem::rename(directory + "/new", directory + "/" + file);
  }

  std::string root_ = NewTestDirectory();
  std::string gpus_ = root_ + "/nvml";
  int gpu_count_ = 0;
};

}  // namespace verbatim::energy

#endif  // VERBATIM_PIPELINE_ENERGY_FAKE_MACHINE_H_
