#include "numerics/torch/placement.h"

#include <ATen/core/Tensor.h>

#include <algorithm>
#include <span>
#include <utility>

#include "numerics/torch/map_tensors.h"

namespace verbatim::numerics {
namespace {

thread_local std::set<std::string> ops_run_on_host;

bool IsWritten(const c10::Argument& argument) {
  return argument.alias_info() != nullptr && argument.alias_info()->isWrite();
}

bool HoldsIndices(const c10::Argument& argument) {
  const std::string& name = argument.name();
  return name == "index" || name == "indices" || name == "offsets" || name == "target";
}

}  // namespace

bool BringToGpu(const c10::FunctionSchema& schema, std::vector<c10::IValue>& stack) {
  const std::vector<c10::Argument>& declared = schema.arguments();
  const std::span<c10::IValue> arguments = std::span(stack).last(declared.size());
  const auto on_host = [](const c10::IValue& value) {
    return value.isTensor() && value.toTensor().defined() && value.toTensor().is_cpu();
  };
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (on_host(arguments[i]) && IsWritten(declared[i])) return false;
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].isTensor() && !on_host(arguments[i])) continue;
    MapTensors(arguments[i], [&](const at::Tensor& tensor) {
      const bool stays = tensor.unsafeGetTensorImpl()->is_wrapped_number() ||
                         (!tensor.is_floating_point() && HoldsIndices(declared[i]));
      return stays ? tensor : tensor.to(GpuDevice());
    });
  }
  return true;
}

void RunOnHost(const c10::FunctionSchema& schema, std::vector<c10::IValue>& stack,
               absl::FunctionRef<void()> run) {
  ops_run_on_host.insert(c10::toString(schema.operator_name()));
  struct Written {
    at::Tensor own;
    at::Tensor copy;
  };
  std::vector<Written> written;
  auto declared = schema.arguments().begin();
  for (c10::IValue& argument : std::span(stack).last(schema.arguments().size())) {
    if (argument.isDevice()) argument = c10::Device(at::kCPU);
    MapTensors(argument, [&](const at::Tensor& tensor) {
      at::Tensor copy = tensor.cpu();
      if (IsWritten(*declared)) written.push_back({tensor, copy});
      return copy;
    });
    ++declared;
  }
  run();
  for (const auto& [own, copy] : written) {
    if (own.is_cpu()) continue;
    if (own.sizes() != copy.sizes()) own.resize_(copy.sizes());
    own.copy_(copy);
  }
  for (c10::IValue& result : std::span(stack).last(schema.returns().size())) {
    MapTensors(result, [&](const at::Tensor& tensor) {
      const auto found =
          std::ranges::find_if(written, [&](const Written& w) { return w.copy.is_same(tensor); });
      return found != written.end() ? found->own : tensor.to(GpuDevice());
    });
  }
}

std::set<std::string> TakeOpsRunOnHost() { return std::exchange(ops_run_on_host, {}); }

}  // namespace verbatim::numerics
