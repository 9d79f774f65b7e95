// Records this hardware's profile:  ./bazel run //golden:record_native -- NAME...
#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "base/io/ask_child.h"
#include "base/io/file.h"
#include "base/status.h"
#include "golden/harness/fresh_run.h"
#include "golden/harness/native_golden.h"
#include "numerics/runtime.h"

namespace verbatim {
namespace {

// The first gives the profile's curve. The later ones stand in for other processors.
constexpr auto kVariants = std::to_array<std::string_view>({
    "threads=1",
    "threads=2",
    "threads=3",
    "threads=2 ATEN_CPU_CAPABILITY=default",
    "threads=2 ONEDNN_MAX_CPU_ISA=AVX MKL_CBWR=COMPATIBLE",
});

// Libraries read their variables once, so each variant has a process of its own.
absl::StatusOr<Curve> TrainVariant(std::string_view variant, const Trace& portable,
                                   const Device& device) {
  VERBATIM_ASSIGN_OR_RETURN(
      const std::string bytes, AskChild([&]() -> absl::StatusOr<std::string> {
        for (const std::string_view setting : absl::StrSplit(variant, ' ')) {
          const std::pair<std::string, std::string> sides = absl::StrSplit(setting, '=');
          if (int threads = 0; absl::SimpleAtoi(sides.second, &threads)) {
            numerics::SetThreads(threads);
          } else {
            setenv(sides.first.c_str(), sides.second.c_str(), 1);
          }
        }
        VERBATIM_ASSIGN_OR_RETURN(const Curve curve,
                                  TrainNatively(portable.spec(), device.Name(), portable.steps()));
        return curve.SerializeAsString();
      }));
  Curve curve;
  if (!curve.ParseFromString(bytes)) return absl::InternalError("a curve came garbled");
  return curve;
}

absl::Status Record(const std::string& directory, const std::string& name) {
  VERBATIM_ASSIGN_OR_RETURN(const Device device, DeviceOfGoldens());
  VERBATIM_ASSIGN_OR_RETURN(const Trace portable, ReadGolden(directory + name + ".textproto"));
  const std::string path = directory + "native/" + name + ".textproto";
  absl::StatusOr<NativeGolden> old = ReadNativeGolden(path, portable);
  if (!absl::IsNotFound(old.status())) VERBATIM_RETURN_IF_ERROR(old.status());
  NativeGolden golden = std::move(old).value_or(NativeGolden());

  // Asking here would fix the instruction set for the children too.
  VERBATIM_ASSIGN_OR_RETURN(const std::string hardware,
                            AskChild([&] { return HardwareProfile(device); }));
  HardwareGolden profile;
  profile.set_hardware(hardware);
  Curve own;
  for (const std::string_view variant : kVariants) {
    absl::FPrintF(stderr, "%s: %s\n", name, variant);
    VERBATIM_ASSIGN_OR_RETURN(const Curve curve, TrainVariant(variant, portable, device));
    if (own.step().empty()) own = curve;
    profile.add_variant(variant);
    KeepLargest(Deviations(ValuesOf(own), ValuesOf(curve)), *profile.mutable_spread());
    KeepLargest(Deviations(ValuesOf(portable.curve()), ValuesOf(curve)),
                *profile.mutable_from_portable());
  }
  *profile.mutable_curve() = ValuesOf(own);
  if (!golden.profile().empty()) {
    // Else faulty hardware would widen the tolerance for all.
    const std::string breach = BandsOf(golden, portable, "").front().Breach(own);
    if (!breach.empty()) return absl::DataLossError(breach + "; find out why");
  }

  auto& profiles = *golden.mutable_profile();
  const auto known = std::ranges::find(profiles, hardware, &HardwareGolden::hardware);
  (known == profiles.end() ? *profiles.Add() : *known) = std::move(profile);
  golden.set_format(1);
  golden.set_id(NativeId(portable.spec()));
  VERBATIM_RETURN_IF_ERROR(MakeDirectories(directory + "native"));
  VERBATIM_RETURN_IF_ERROR(WriteNativeGolden(path, golden));
  absl::PrintF("%s on %s\n", name, hardware);
  for (const Band& band : BandsOf(golden, portable, hardware)) {
    absl::PrintF("  the loss's tolerance around %s: %.2g at step 1, %.2g at step %d\n", band.name,
                 band.tolerance.loss(0), *band.tolerance.loss().rbegin(), portable.steps());
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace verbatim

int main(int argc, char** argv) {
  const char* workspace = std::getenv("BUILD_WORKSPACE_DIRECTORY");
  if (workspace == nullptr || argc < 2) {
    absl::FPrintF(stderr,
                  "usage: [VERBATIM_DEVICE=cuda] ./bazel run //golden:record_native -- NAME...\n");
    return 2;
  }
  for (int i = 1; i < argc; ++i) {
    const absl::Status status = verbatim::Record(std::string(workspace) + "/golden/", argv[i]);
    if (status.ok()) continue;
    absl::FPrintF(stderr, "%s: not recorded: %s\n", argv[i], status.message());
    return 1;
  }
  return 0;
}
