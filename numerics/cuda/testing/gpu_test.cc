// The GPU's kernels and the driver's calls, on the fake driver.
#include "numerics/cuda/gpu.h"

#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <span>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "numerics/cuda/check.h"
#include "numerics/cuda/gpu_kernels.h"
#include "numerics/cuda/kernels/arguments.h"
#include "numerics/cuda/testing/fake_driver.h"
#include "numerics/kernel_cases.h"

namespace verbatim::numerics::cuda {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class Gpu : public testing::Test {
 protected:
  Gpu() { OpenGpu(0); }
  ~Gpu() override {
    for (const char* name : {"FAKE_GPU_ORDER", "FAKE_GPU_FLUSHES", "FAKE_GPU_BYTES"})
      unsetenv(name);
  }
};

TEST_F(Gpu, HasTheRecordedDigestsInEveryOrderOfThreads) {
  ASSERT_EQ(RecordedDigests(), KernelDigests());
  for (const char* order : {"rising", "falling", "shuffled"}) {
    setenv("FAKE_GPU_ORDER", order, 1);
    const int64_t before = UseOfFakeGpu().launches;
    EXPECT_EQ(GpuDigests(), RecordedDigests()) << order;
    EXPECT_GT(UseOfFakeGpu().launches, before + 1000);
  }
}

TEST_F(Gpu, ThatGivesOtherBitsIsRefused) {
  setenv("FAKE_GPU_FLUSHES", "1", 1);
  EXPECT_THAT(CheckGpu, ThrowsMessage<GpuError>(HasSubstr("other bits than every processor in")));
}

TEST_F(Gpu, ReportsFullMemoryAndGoesOn) {
  setenv("FAKE_GPU_BYTES", "1000", 1);
  EXPECT_THAT([] { AllocateArray<float>(251); },
              ThrowsMessage<GpuError>(HasSubstr("memory is full")));
  ReadAndResetGpuMemory();
  EXPECT_NE(AllocateArray<float>(250), nullptr);
  const GpuMemory memory = ReadAndResetGpuMemory();
  EXPECT_EQ(memory.bytes, 0);
  EXPECT_EQ(memory.peak_bytes, 1000);
}

// The fake reads the staging memory only when it must, so reusing that too early would show.
TEST_F(Gpu, UploadsMoreThanItsStagingMemoryHolds) {
  std::vector<int32_t> values(20'000'001);
  std::iota(values.begin(), values.end(), 0);
  const auto uploaded = Uploaded<int32_t>(values);
  std::vector<int32_t> back(values.size());
  Download(uploaded.get(), back.data(), back.size() * sizeof(int32_t));
  EXPECT_TRUE(back == values);
}

TEST_F(Gpu, SumsTheSquaresOfMoreArraysThanOneLaunchTakes) {
  std::vector<float> values(9000);
  RandomStream({}).FillUniform(-1, 1, values);
  const auto uploaded = Uploaded<float>(values);
  std::vector<std::span<const float>> on_host;
  std::vector<std::span<const float>> on_gpu;
  for (size_t i = 0; i < (2 * SquareSums::kMostArrays) + 1; ++i) {
    on_host.emplace_back(values.data(), i * 28);
    on_gpu.emplace_back(uploaded.get(), i * 28);
  }
  EXPECT_EQ(GpuKernels().SumSquares(on_gpu), HostKernels().SumSquares(on_host));
}

TEST(Divisor, IsExactBelowTwoToThe31) {
  constexpr uint32_t kMost = (uint32_t{1} << 31) - 1;
  for (const uint32_t size : {1U, 2U, 3U, 7U, 384U, 50'304U, (1U << 30) + 1, kMost}) {
    const uint32_t multiple = kMost / size * size;
    for (const uint32_t x : {0U, size - 1, size, multiple - 1, multiple, kMost}) {
      EXPECT_EQ(Divisor::Of(size).Quotient(x), x / size) << x << " / " << size;
    }
  }
}

}  // namespace
}  // namespace verbatim::numerics::cuda
