// Every kernel gives the scalar reference's bits on each instruction set and thread count.
#include <cmath>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "numerics/buffer.h"
#include "numerics/kernel_cases.h"
#include "numerics/matmul.h"
#include "numerics/random.h"
#include "numerics/runtime.h"

namespace verbatim::numerics {
namespace {

using Floats = std::vector<float>;

class Kernel : public testing::TestWithParam<KernelCase> {};

TEST_P(Kernel, HasTheSameBitsEverywhere) {
  PoisonNewBuffers(true);
  ASSERT_TRUE(SetIsa("scalar"));
  SetThreads(1);
  const Floats reference = GetParam().Compute();
  for (const std::string& isa : AvailableIsas()) {
    ASSERT_TRUE(SetIsa(isa));
    for (const int threads : {1, 2, 3, 8}) {
      if (isa == "scalar" && threads != 3) continue;
      SetThreads(threads);
      const Floats values = GetParam().Compute();
      ASSERT_EQ(values.size(), reference.size());
      for (size_t i = 0; i < values.size(); ++i) {
        ASSERT_EQ(BitsOf(values[i]), BitsOf(reference[i]))
            << isa << " on " << threads << " threads, value " << i << " of " << values.size();
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Every, Kernel, testing::ValuesIn(KernelCases()),
                         [](const auto& info) { return info.param.name; });

// The file that the emulated processors are held to.
TEST(Kernels, HaveTheRecordedDigests) {
  std::ifstream file("numerics/kernel_digests.txt");
  EXPECT_EQ(KernelDigests(), std::string(std::istreambuf_iterator(file), {}));
}

TEST(Kernels, MatrixProductFollowsTheDocumentedOrder) {
  Floats a(770);
  Floats b(770);
  RandomStream({.draw = 1}).FillUniform(-2, 2, a);
  RandomStream({.draw = 2}).FillUniform(-2, 2, b);
  Floats chains(3, 0);  // 770 terms make blocks of 257, 257 and 256.
  for (int i = 0; i < 770; ++i) chains[i / 257] = std::fma(a[i], b[i], chains[i / 257]);
  float out = 0;
  Multiply({.m = 1, .n = 1, .k = 770, .a = {a.data(), 0, 1}, .b = {b.data(), 1, 1}, .out = &out});
  EXPECT_EQ(out, (chains[0] + chains[1]) + chains[2]);
}

}  // namespace
}  // namespace verbatim::numerics
