#include "numerics/torch/simulated_gpu.h"

#include <ATen/Context.h>
#include <ATen/EmptyTensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <ATen/ops/_reshape_alias_native.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_strided.h>
#include <ATen/ops/view_native.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <torch/library.h>

#include <bit>
#include <cstddef>
#include <cstring>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "numerics/torch/map_tensors.h"

namespace verbatim::numerics {
namespace {

constexpr c10::DeviceType kType = c10::DeviceType::PrivateUse1;
constexpr c10::DispatchKeySet kKeys(c10::DispatchKey::PrivateUse1);

c10::Device Gpu() { return {kType, 0}; }

int64_t ops = 0;
c10::CachingAllocator::Stat allocated;

// Between an address on the host and one that no program can read.
void* Flipped(const void* address) {
  return std::bit_cast<void*>(std::bit_cast<uintptr_t>(address) ^ (uintptr_t{1} << 62));
}

class Allocator final : public c10::DeviceAllocator {
 public:
  c10::DataPtr allocate(size_t bytes) override {
    auto* memory = new std::vector<char>(bytes, -1);
    allocated.increase(bytes);
    return {Flipped(memory->data()), memory, Free, Gpu()};
  }
  void copy_data(void* to, const void* from, size_t bytes) const override {
    std::memcpy(Flipped(to), Flipped(from), bytes);
  }
  c10::CachingDeviceAllocator::DeviceStats getDeviceStats(c10::DeviceIndex /*device*/) override {
    c10::CachingDeviceAllocator::DeviceStats stats;
    stats.allocated_bytes.front() = allocated;
    return stats;
  }
  void resetPeakStats(c10::DeviceIndex /*device*/) override { allocated.reset_peak(); }
  void resetAccumulatedStats(c10::DeviceIndex /*device*/) override {}
  bool initialized() override { return true; }
  void emptyCache(c10::MempoolId_t /*pool*/) override {}
  void recordStream(const c10::DataPtr& /*memory*/, c10::Stream /*stream*/) override {}

 private:
  static void Free(void* context) {
    const auto* memory = static_cast<std::vector<char>*>(context);
    allocated.decrease(memory->size());
    delete memory;
  }
};

struct Guard final : c10::impl::NoOpDeviceGuardImpl<kType> {
  c10::Device getDevice() const override { return Gpu(); }
  c10::Device exchangeDevice(c10::Device /*device*/) const override { return Gpu(); }
  c10::Stream getStream(c10::Device /*device*/) const noexcept override {
    return c10::Stream(c10::Stream::DEFAULT, Gpu());
  }
  c10::Stream exchangeStream(c10::Stream stream) const noexcept override { return stream; }
  void synchronizeDevice(c10::DeviceIndex /*device*/) const override {}
};

struct Hooks final : at::PrivateUse1HooksInterface {
  bool isBuilt() const override { return true; }
  bool isAvailable() const override { return true; }
  bool hasPrimaryContext(c10::DeviceIndex /*device*/) const override { return true; }
  const at::Generator& getDefaultGenerator(c10::DeviceIndex /*device*/) const override {
    return at::globalContext().defaultGenerator(at::kCPU);
  }
};

at::Tensor Empty(c10::IntArrayRef size, std::optional<at::ScalarType> dtype,
                 std::optional<at::Layout> /*layout*/, std::optional<c10::Device> /*device*/,
                 std::optional<bool> /*pinned*/, std::optional<at::MemoryFormat> format) {
  return at::detail::empty_generic(size, c10::GetAllocator(kType), kKeys,
                                   dtype.value_or(at::kFloat), format);
}

at::Tensor EmptyStrided(c10::IntArrayRef size, c10::IntArrayRef stride,
                        std::optional<at::ScalarType> dtype, std::optional<at::Layout> /*layout*/,
                        std::optional<c10::Device> /*device*/, std::optional<bool> /*pinned*/) {
  return at::detail::empty_strided_generic(size, stride, c10::GetAllocator(kType), kKeys,
                                           dtype.value_or(at::kFloat));
}

// The same memory as the host sees it. A tensor without any can be resized.
at::Tensor OnHost(const at::Tensor& tensor) {
  if (tensor.is_cpu()) return tensor;
  if (tensor.numel() == 0) return at::empty(tensor.sizes(), tensor.scalar_type());
  return at::from_blob(Flipped(tensor.const_data_ptr()), tensor.sizes(), tensor.strides(),
                       tensor.scalar_type());
}

at::Tensor Copy(const at::Tensor& from, const at::Tensor& to, bool /*non_blocking*/) {
  OnHost(to).copy_(OnHost(from));
  return to;
}

at::Tensor OnDevice(const at::Tensor& tensor) {
  const at::Tensor dense = tensor.is_non_overlapping_and_dense() ? tensor : tensor.contiguous();
  return Copy(dense, EmptyStrided(dense.sizes(), dense.strides(), dense.scalar_type(), {}, {}, {}),
              false);
}

void Run(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  ++ops;
  std::vector<std::pair<at::Tensor, at::Tensor>> views;  // On the host, and of what.
  auto declared = op.schema().arguments().begin();
  for (c10::IValue& argument : std::span(*stack).last(op.schema().arguments().size())) {
    const bool may_be_resized = (declared++)->is_out();
    if (argument.isDevice()) argument = c10::Device(at::kCPU);
    MapTensors(argument, [&](const at::Tensor& tensor) {
      TORCH_CHECK(!tensor.is_cpu() || tensor.dim() == 0, op.operator_name(), " mixes devices");
      return views.emplace_back(may_be_resized ? OnHost(tensor).clone() : OnHost(tensor), tensor)
          .first;
    });
  }
  op.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), stack);
  for (c10::IValue& result : std::span(*stack).last(op.schema().returns().size())) {
    MapTensors(result, [&](const at::Tensor& tensor) {
      for (const auto& [view, own] : views) {
        if (!view.is_same(tensor)) continue;
        if (view.sizes() != own.sizes()) {
          own.unsafeGetTensorImpl()->shallow_copy_from(OnDevice(view).getIntrusivePtr());
        }
        return Copy(view, own, false);
      }
      return OnDevice(tensor);
    });
  }
}

// LibTorch expects this of a GPU, and has none for the CPU. The third result serves only its own
// backward pass.
std::tuple<at::Tensor, at::Tensor, at::Tensor> LstmCell(
    const at::Tensor& of_input, const at::Tensor& of_output, const at::Tensor& cell,
    const std::optional<at::Tensor>& input_bias, const std::optional<at::Tensor>& output_bias) {
  at::Tensor sum = of_input.add(of_output);
  for (const std::optional<at::Tensor>& bias : {input_bias, output_bias}) {
    if (bias && bias->defined()) sum = sum.add(*bias);
  }
  const std::vector<at::Tensor> gates = sum.chunk(4, 1);
  const at::Tensor next = gates[1].sigmoid().mul(cell).add(gates[0].sigmoid().mul(gates[2].tanh()));
  return {gates[3].sigmoid().mul(next.tanh()), next, sum};
}

bool AnyTwo(const at::Tensor& /*a*/, const at::Tensor& /*b*/) { return true; }

bool Register() {
  c10::register_privateuse1_backend("simulated");
  c10::SetAllocator(kType, new Allocator);
  at::RegisterPrivateUse1HooksInterface(new Hooks);
  const c10::impl::DeviceGuardImplRegistrar guard(kType, new Guard);
  const auto library = [](const char* name, c10::DispatchKey key = c10::DispatchKey::PrivateUse1) {
    return new torch::Library(torch::Library::IMPL, name, key, __FILE__, __LINE__);
  };
  static torch::Library* const autograd = library("aten", c10::DispatchKey::AutogradPrivateUse1);
  autograd->impl("_thnn_fused_lstm_cell", LstmCell);
  static torch::Library* const all = library("_");
  all->fallback(torch::CppFunction::makeFromBoxedFunction<&Run>());
  static torch::Library* const aten = library("aten");
  aten->impl("empty.memory_format", Empty);
  aten->impl("empty_strided", EmptyStrided);
  aten->impl("_copy_from", Copy);
  aten->impl("as_strided", at::native::as_strided_tensorimpl);
  aten->impl("view", at::native::view);
  aten->impl("_reshape_alias", at::native::_reshape_alias);
  aten->impl("_has_compatible_shallow_copy_type", AnyTwo);
  // LibTorch would look for kernels of the device's own.
  for (const char* name : {"convolution", "convolution_backward"}) {
    aten->impl(name, torch::CppFunction::makeFromBoxedFunction<&Run>());
  }
  return true;
}

}  // namespace

std::string SimulatedGpu() {
  [[maybe_unused]] static const bool registered = Register();
  return Gpu().str();
}

int64_t OpsOnSimulatedGpu() { return ops; }

}  // namespace verbatim::numerics
