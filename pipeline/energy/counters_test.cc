// The counters, and the windows and phases over them.

#include <sys/fsuid.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/io/test_support.h"
#include "pipeline/energy/fake_machine.h"
#include "pipeline/energy/gpu.h"
#include "pipeline/energy/phase_meter.h"
#include "pipeline/energy/rapl.h"
#include "pipeline/energy/windows.h"

namespace verbatim::energy {
namespace {

using Code = absl::StatusCode;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::FieldsAre;

constexpr int64_t kSecond = 1'000'000'000;

std::atomic<int64_t> now_ns;
int64_t Now() { return now_ns; }

class CountersTest : public testing::Test {
 protected:
  CountersTest() { now_ns = 0; }

  static absl::StatusOr<std::vector<Gpu>> Gpus(std::optional<std::string> visible = {},
                                               bool in_bus_order = false) {
    return Gpu::Visible({FakeMachine::Library(), std::move(visible), in_bus_order});
  }

  FakeMachine machine_;
};

TEST_F(CountersTest, RaplHasPackagesAndDramButNothingThatOverlapsThem) {
  EXPECT_THAT(RaplCounters(machine_.powercap()).status(), IsError(Code::kNotFound, "no RAPL"));
  machine_.AddZone("2", "psys");
  EXPECT_THAT(RaplCounters(machine_.powercap()).status(), IsError(Code::kNotFound, "no RAPL"));
  machine_.AddZone("0", "package-0");
  machine_.AddZone("0:0", "core");
  machine_.AddZone("0:1", "dram");
  machine_.AddZone("1", "package-0-die-1");
  std::vector<std::string> names;
  for (const Counter& counter : Must(RaplCounters(machine_.powercap()))) {
    names.push_back(CounterEnergy::Kind_Name(counter.kind) + " " + counter.name);
  }
  EXPECT_THAT(names, ElementsAre("CPU package-0", "DRAM dram-0", "CPU package-0-die-1"));
}

TEST_F(CountersTest, RaplCountsMicrojoulesThroughWraps) {
  constexpr int64_t kRange = FakeMachine::kRangeMicrojoules;
  machine_.AddZone("0", "package-0");
  const Counter counter = Must(RaplCounters(machine_.powercap())).at(0);
  const auto joules_at = [&](int64_t microjoules) {
    machine_.SetZone("0", "energy_uj", microjoules);
    return counter.read(0);
  };
  EXPECT_EQ(Must(joules_at(kRange - 3'000'000)), 0);
  EXPECT_EQ(Must(joules_at(kRange - 1'000'000)), 2);
  EXPECT_EQ(Must(joules_at(4'000'000)), 7);
  EXPECT_DOUBLE_EQ(Must(joules_at(3'000'000)), 6 + (kRange / 1e6));
  EXPECT_THAT(joules_at(kRange + 1).status(), IsError(Code::kDataLoss, "beyond its range"));
  EXPECT_GT(counter.poll_ms, 0);
}

TEST_F(CountersTest, OneUnreadableZoneLeavesNoPartialSum) {
  machine_.AddZone("0", "package-0");
  machine_.AddZone("1", "package-1");
  machine_.SetZone("1", "energy_uj", "n/a");
  EXPECT_THAT(RaplCounters(machine_.powercap()).status(), IsError(Code::kDataLoss, "no number"));
}

TEST_F(CountersTest, RaplSaysWhenItIsForRootAlone) {
  machine_.AddZone("0", "package-0");
  std::filesystem::permissions(machine_.ZoneDirectory("0") + "/energy_uj",
                               std::filesystem::perms::none);
  // By a relative path, since the directories above may be closed to others.
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(machine_.powercap());
  const int user = setfsuid(65534);
  const absl::Status status = RaplCounters(".").status();
  setfsuid(user);
  std::filesystem::current_path(before);
  if (status.ok()) GTEST_SKIP() << "this user can read any file, and can become no other";
  EXPECT_THAT(status, IsError(Code::kPermissionDenied, "no permission to read"));
}

TEST_F(CountersTest, GpusFollowCudaVisibleDevices) {
  for (int i = 0; i < 3; ++i) machine_.AddGpu();
  const auto seen = [&](std::optional<std::string> visible, bool in_bus_order = false) {
    const auto gpus = Gpus(std::move(visible), in_bus_order);
    if (!gpus.ok()) return std::string(gpus.status().message());
    return absl::StrJoin(*gpus, " ", [](std::string* out, const Gpu& gpu) {
      *out += gpu.name() + "=" + gpu.uuid();
    });
  };
  EXPECT_EQ(seen({}), "gpu0=GPU-0abc gpu1=GPU-1abc gpu2=GPU-2abc");
  EXPECT_EQ(seen("2, 0,2"), "gpu0=GPU-2abc gpu1=GPU-0abc");
  EXPECT_EQ(seen("GPU-1a,7,0"), "gpu0=GPU-1abc");
  for (const char* none : {"", "-1", "GPU-", "none"}) {
    EXPECT_EQ(seen(none), "no GPU in CUDA_VISIBLE_DEVICES");
  }
  EXPECT_THAT(seen("MIG-1"), testing::HasSubstr("MIG"));

  machine_.SetGpu(2, "name", "Faster");
  EXPECT_THAT(seen("0"), testing::HasSubstr("CUDA_DEVICE_ORDER=PCI_BUS_ID"));
  EXPECT_EQ(seen("0", true), "gpu0=GPU-0abc");
  machine_.SetGpu(0, "hidden", "");
  EXPECT_EQ(seen({}), "gpu0=GPU-1abc gpu1=GPU-2abc");
}

TEST_F(CountersTest, NoDriverIsAReason) {
  EXPECT_THAT(Gpu::Visible({.library = "libabsent.so"}).status(),
              IsError(Code::kNotFound, "no NVIDIA driver"));
  EXPECT_THAT(Gpus().status(), IsError(Code::kNotFound, "no GPU"));
  unsetenv("FAKE_NVML_DIR");
  EXPECT_THAT(Gpus().status(), IsError(Code::kFailedPrecondition, "Driver Not Loaded"));
}

TEST_F(CountersTest, AGpuCountsMillijoules) {
  machine_.AddGpu();
  machine_.SetGpu(0, "energy", 5'000'000'000);
  const Counter counter = Must(GpuCounters(Must(Gpus()))).at(0);
  EXPECT_EQ(counter.max_watts, 200);
  EXPECT_EQ(counter.poll_ms, 0);
  EXPECT_EQ(Must(counter.read(0)), 0);
  machine_.SetGpu(0, "energy", 5'000'002'500);
  EXPECT_EQ(Must(counter.read(0)), 2.5);
  machine_.SetGpu(0, "energy", 1);
  EXPECT_THAT(counter.read(0).status(), IsError(Code::kDataLoss, "was reset"));
}

TEST_F(CountersTest, AnOlderGpusMilliwattsAreIntegratedByTrapezoids) {
  machine_.AddGpu();
  machine_.SetGpu(0, "energy", "unsupported");
  EXPECT_THAT(GpuCounters(Must(Gpus())).status(), IsError(Code::kUnimplemented, "power of gpu0"));
  machine_.SetGpu(0, "power", 100'000);
  const Counter counter = Must(GpuCounters(Must(Gpus()))).at(0);
  EXPECT_EQ(counter.poll_ms, 100);
  EXPECT_EQ(Must(counter.read(5 * kSecond)), 0);
  machine_.SetGpu(0, "power", 200'000);
  EXPECT_EQ(Must(counter.read(7 * kSecond)), 300);
  EXPECT_EQ(Must(counter.read(8 * kSecond)), 500);
}

// A device that draws `watts` as time is spent, and takes `read_ns` to read.
struct Device {
  void Spend(int64_t ns, double watts) {
    now_ns += ns;
    joules += watts * static_cast<double>(ns) / 1e9;
  }

  std::vector<Counter> Counters(int poll_ms = 0) {
    const auto read = [this](int64_t) -> absl::StatusOr<double> {
      ++reads;
      reads.notify_all();
      now_ns += read_ns;
      if (broken) return absl::DataLossError("broken");
      return joules;
    };
    return {{"device", CounterEnergy::CPU, "", read, poll_ms}};
  }

  double joules = 0;
  int64_t read_ns = 0;
  bool broken = false;
  std::atomic<int> reads = 0;
};

TEST_F(CountersTest, WindowsOverlapAndKnowTheirNames) {
  Device device;
  Windows windows(device.Counters(), Now);
  Must(windows.Begin("a"));
  device.Spend(kSecond, 10);
  Must(windows.Begin("b"));
  EXPECT_THAT(windows.Begin("b"), IsError(Code::kAlreadyExists, "\"b\" is already open"));
  device.Spend(2 * kSecond, 20);
  EXPECT_THAT(Must(windows.End("a")), FieldsAre(3, ElementsAre(50)));
  EXPECT_THAT(windows.End("a").status(), IsError(Code::kNotFound, "\"a\" is not open"));
  EXPECT_THAT(Must(windows.Lap("b")), FieldsAre(2, ElementsAre(40)));
  device.Spend(kSecond, 5);
  EXPECT_THAT(Must(windows.Lap("b")), FieldsAre(1, ElementsAre(5)));
  Must(windows.Cancel("b"));
  EXPECT_THAT(windows.Cancel("b"), IsError(Code::kNotFound, "not open"));

  Must(windows.Begin("c"));
  device.broken = true;
  EXPECT_FALSE(windows.Begin("d").ok());
  device.broken = false;
  EXPECT_THAT(windows.End("c").status(), IsError(Code::kDataLoss, "broken"));
}

TEST_F(CountersTest, ACounterIsPolledUnaskedAndItsFailureIsKept) {
  Device device;
  device.broken = true;
  Windows windows(device.Counters(/*poll_ms=*/1), Now);
  device.reads.wait(0);
  EXPECT_THAT(windows.Begin("a"), IsError(Code::kDataLoss, "broken"));
  EXPECT_EQ(device.reads, 1);
}

TEST_F(CountersTest, ALongPhaseGetsItsOwnEnergyWithoutThoseNestedInIt) {
  Device device;
  Windows windows(device.Counters(), Now);
  PhaseMeter meter(windows);
  {
    const PhaseScope outer(&meter, Phase::kValidation);
    device.Spend(kSecond, 100);
    const PhaseScope inner(&meter, Phase::kDataset);
    device.Spend(kSecond, 7);
  }
  device.Spend(kSecond, 1);
  const SegmentEnergy part = meter.Take(0);
  EXPECT_EQ(part.counter(0).joules(), 108);
  ASSERT_EQ(part.phase_size(), 2);
  EXPECT_EQ(part.phase(0).phase(), "dataset");
  EXPECT_EQ(part.phase(0).joules(), 7);
  EXPECT_EQ(part.phase(1).joules(), 100);
  EXPECT_EQ(meter.Take(0).counter(0).joules(), 0);
}

TEST_F(CountersTest, ReadingTakesAHundredthOfTinyStepsAndLosesNoEnergy) {
  Device device;
  device.read_ns = 200'000;
  Windows windows(device.Counters(), Now);
  PhaseMeter meter(windows);
  for (int step = 0; step < 100'000; ++step) {
    for (const auto& [phase, ns] : {std::pair(Phase::kDataset, 2000), {Phase::kOptimizer, 8000}}) {
      const PhaseScope scope(&meter, phase);
      device.Spend(ns, 50);
    }
  }
  const SegmentEnergy part = meter.Take(0);
  EXPECT_LE((device.reads - 3) * device.read_ns, kSecond / 100);
  EXPECT_THAT(part.counter(0).joules(), DoubleNear(50, 1e-6));
  EXPECT_THAT(part.phase(0).joules(), DoubleNear(10, 1e-6));
  EXPECT_THAT(part.phase(1).joules(), DoubleNear(40, 1e-6));
}

}  // namespace
}  // namespace verbatim::energy
