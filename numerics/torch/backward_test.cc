#include "numerics/torch/backward.h"

#include <ATen/ops/embedding.h>
#include <ATen/ops/linear.h>

#include <cstddef>

#include "gtest/gtest.h"
#include "numerics/runtime.h"
#include "numerics/torch/op_check.h"
#include "numerics/torch/portable_scope.h"

namespace verbatim::numerics {
namespace {

Tensors Gradients(const Function& loss, const Tensors& inputs, bool stock) {
  Tensors leaves;
  for (const at::Tensor& input : inputs) leaves.push_back(input.detach().requires_grad_());
  const PortableScope scope(RandomAddress{});
  stock ? loss(leaves).backward() : Backward(loss(leaves));
  for (at::Tensor& leaf : leaves) leaf = at::Tensor(leaf.grad());
  return leaves;
}

void ExpectStockBits(const Function& loss, const Tensors& inputs) {
  SetThreads(1);
  const Tensors stock = Gradients(loss, inputs, true);
  SetThreads(2);
  const Tensors ours = Gradients(loss, inputs, false);
  for (size_t i = 0; i < inputs.size(); ++i) {
    ASSERT_EQ(ours[i].defined(), stock[i].defined()) << i;
    if (!ours[i].defined()) continue;
    EXPECT_EQ(ours[i].layout(), stock[i].layout()) << i;
    EXPECT_TRUE(ours[i].to_dense().equal(stock[i].to_dense())) << i;
  }
}

TEST(Backward, AddsManyUsesInTheStockOrder) {
  ExpectStockBits(
      [](const Tensors& t) {
        at::Tensor x = t[0];
        for (int i = 0; i < 4; ++i) x = x + (at::linear(x, t[1], t[2]).tanh() * t[0]) + t[2];
        const Tensors halves = x.chunk(2, 1);
        return (halves[1] * halves[1]).sum();
      },
      {Random({70, 40}), Random({40, 40}, 0.2F), Random({40}), Random({3})});
}

TEST(Backward, FollowsAViewThatChangedInPlace) {
  ExpectStockBits(
      [](const Tensors& t) {
        const at::Tensor x = t[0] * 3;
        const at::Tensor row = x.select(0, 1);
        x.narrow(1, 0, 2).add_(t[1]);
        return (row * row).sum() + x.sum();
      },
      {Random({4, 5}), Random({2})});
}

TEST(Backward, KeepsASparseGradientSparse) {
  const at::Tensor rows = Indices({30}, 7);
  ExpectStockBits(
      [&](const Tensors& t) {
        return at::embedding(t[0], rows, -1, false, /*sparse=*/true).tanh().sum();
      },
      {Random({7, 5})});
}

TEST(Backward, RunsHooks) {
  ExpectStockBits(
      [](const Tensors& t) {
        const at::Tensor x = t[0].tanh();
        x.register_hook([](const at::Tensor& grad) { return grad * 3; });
        return x.sum();
      },
      {Random({9})});
}

// Shards' gradients are added in place.
TEST(Backward, GivesTwoParametersTheSameGradientInMemoryOfTheirOwn) {
  const Tensors grads = Gradients([](const Tensors& t) { return (t[0] + t[1]).tanh().sum(); },
                                  {Random({9}), Random({9})}, false);
  EXPECT_TRUE(grads[0].equal(grads[1]));
  EXPECT_FALSE(grads[0].is_alias_of(grads[1]));
}

TEST(Backward, RefusesALossWithoutAGraphOrOfSeveralValues) {
  const at::Tensor x = Random({3}).requires_grad_();
  const PortableScope scope(RandomAddress{});
  EXPECT_THROW(Backward(x.detach().sum()), c10::Error);
  EXPECT_THROW(Backward(x * 2), c10::Error);
}

}  // namespace
}  // namespace verbatim::numerics
