// Goldens of NATIVE runs (docs/native.md). They store measured deviations, from which the
// tolerances follow.
#ifndef VERBATIM_GOLDEN_HARNESS_NATIVE_GOLDEN_H_
#define VERBATIM_GOLDEN_HARNESS_NATIVE_GOLDEN_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "evidence/trace/trace.pb.h"
#include "golden/harness/native_golden.pb.h"
#include "pipeline/run/device.h"

namespace verbatim {

StepValues ValuesOf(const Curve& curve);

// |actual - recorded| / max(1, |recorded|) at each step of `actual`, which is no longer.
StepValues Deviations(const StepValues& recorded, const StepValues& actual);

// Raises each value of `largest` to that of `values`, lengthening it if need be.
void KeepLargest(const StepValues& values, StepValues& largest);

// A curve with tolerances for each of its steps.
struct Band {
  // Empty if all steps that `actual` has lie within. Else it names the first that does not.
  std::string Breach(const Curve& actual) const;

  std::string name;
  StepValues curve;
  StepValues tolerance;
};

// That around the portable curve, and, if `hardware` is on record, that around its own.
std::vector<Band> BandsOf(const NativeGolden& golden, const Trace& portable,
                          std::string_view hardware);

// The id of `spec` under NATIVE numerics.
std::string NativeId(Experiment spec);

// It must be of the experiment of `portable`, and as long.
absl::StatusOr<NativeGolden> ReadNativeGolden(const std::string& path, const Trace& portable);
absl::Status WriteNativeGolden(const std::string& path, const NativeGolden& golden);

// The one that $VERBATIM_DEVICE names, as --device would; by default the CPU.
absl::StatusOr<Device> DeviceOfGoldens();

// The first steps of `spec` under NATIVE numerics. It stops early at a breach of `band`, if given.
absl::StatusOr<Curve> TrainNatively(Experiment spec, const std::string& device, int64_t steps,
                                    const Band* band = nullptr);

}  // namespace verbatim

#endif  // VERBATIM_GOLDEN_HARNESS_NATIVE_GOLDEN_H_
