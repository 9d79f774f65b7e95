#include "numerics/torch/native_scope.h"

#include <ATen/ATen.h>
#include <ATen/Parallel.h>

#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "numerics/runtime.h"
#include "numerics/torch/device.h"
#include "numerics/torch/portable_scope.h"
#include "numerics/torch/simulated_gpu.h"

namespace verbatim::numerics {
namespace {

constexpr RandomAddress kAddress = {.seed = 7, .purpose = Purpose::kTraining, .step = 3};

std::vector<at::Tensor> Draws(c10::Device device) {
  const at::Tensor ones = at::ones({2, 3, 5, 4}, device).transpose(0, 1);
  const auto attention = [&] {
    if (!PortableScope::Active())
      return at::scaled_dot_product_attention(ones, ones, ones, {}, 0.5);
    return at::dropout(at::full({3, 2, 5, 5}, 0.2), 0.5, true).matmul(ones);
  };
  return {at::randn({9}, device), at::dropout(ones, 0.5, true),
          at::randint(50, {7}, ones.options().dtype(at::kLong)), attention(), at::rand_like(ones)};
}

TEST(NativeScope, DrawsWhatAPortableScopeDraws) {
  std::vector<at::Tensor> expected;
  {
    const PortableScope scope(kAddress);
    expected = Draws(at::kCPU);
  }
  for (const std::string& name : {std::string("cpu"), SimulatedGpu()}) {
    const c10::Device device(name);
    const NativeScope scope(kAddress, device, /*bfloat16=*/false);
    const std::vector<at::Tensor> drawn = Draws(device);
    for (size_t i = 0; i < drawn.size(); ++i) {
      EXPECT_EQ(drawn[i].device(), device);
      EXPECT_TRUE(drawn[i].cpu().allclose(expected[i])) << name << ", draw " << i;
    }
  }
}

TEST(NativeScope, StockRandomOpsFollowTheAddress) {
  const auto shuffled = [](uint64_t step) {
    const NativeScope scope({.step = step}, at::kCPU, /*bfloat16=*/false);
    return at::randperm(50);
  };
  EXPECT_TRUE(shuffled(1).equal(shuffled(1)));
  EXPECT_FALSE(shuffled(1).equal(shuffled(2)));
}

TEST(NativeScope, ItsSettingsEndWithIt) {
  SetThreads(2);
  const at::Tensor x = at::ones({2, 2});
  at::Context& context = at::globalContext();
  context.setUserEnabledMkldnn(false);
  {
    const NativeScope scope(kAddress, at::kCPU, /*bfloat16=*/true);
    EXPECT_EQ(x.mm(x).scalar_type(), at::kBFloat16);
    EXPECT_TRUE(context.deterministicAlgorithms() && context.userEnabledMkldnn());
    EXPECT_FALSE(context.benchmarkCuDNN() || context.allowTF32CuDNN());
    EXPECT_EQ(at::get_num_threads(), 2);
  }
  EXPECT_EQ(x.mm(x).scalar_type(), at::kFloat);
  EXPECT_FALSE(context.deterministicAlgorithms() || context.userEnabledMkldnn());
  ReleaseStockThreads();
  EXPECT_EQ(at::get_num_threads(), 1);
}

TEST(NativeScope, TensorsOfTheHostJoinThoseOfTheDeviceAndGetTheirGradients) {
  const c10::Device device(SimulatedGpu());
  const at::Tensor there = at::full({3}, 2.0).to(device);
  const at::Tensor here = at::ones({3}).requires_grad_();
  EXPECT_ANY_THROW(here * there);
  const NativeScope scope(kAddress, device, /*bfloat16=*/false);
  (at::cat({here, there}).narrow(0, 0, 3) * there).sum().backward();
  EXPECT_TRUE(here.grad().is_cpu());
  EXPECT_TRUE(here.grad().equal(there.cpu()));
}

TEST(Device, MemoryPeaksStartAnew) {
  const std::string name = SimulatedGpu();
  const int64_t before = ReadAndResetMemory(name).bytes;
  at::empty({1000}, c10::Device(name));
  EXPECT_EQ(ReadAndResetMemory(name).peak_bytes, before + 4000);
  EXPECT_EQ(ReadAndResetMemory(name).peak_bytes, before);
}

}  // namespace
}  // namespace verbatim::numerics
