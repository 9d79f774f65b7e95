#include "models/network_parts.h"

#include <torch/nn/modules/embedding.h>

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "numerics/isa/routines.h"
#include "numerics/torch/backward.h"
#include "numerics/torch/op_call.h"

namespace verbatim {
namespace {

using numerics::Values;

template <typename Table>
void NoteIfSparse(const torch::nn::Module& module, std::set<const void*>& weights) {
  const auto* table = dynamic_cast<const Table*>(&module);
  if (table != nullptr && table->options.sparse()) weights.insert(table->weight.data_ptr());
}

absl::StatusOr<Parameter> Describe(const std::string& name, const at::Tensor& tensor) {
  if (tensor.scalar_type() != at::kFloat || !tensor.is_contiguous()) {
    return absl::UnimplementedError(name + " must be contiguous float32");
  }
  return Parameter{name, tensor.sizes().vec(), Values(tensor)};
}

TableRows RowsOf(const at::Tensor& grad) {
  if (!grad.defined()) return {};
  TORCH_CHECK(grad.is_sparse(), "a sparse table may only be looked up");
  const at::Tensor rows = grad._indices().contiguous();
  return MergeRows({rows.data_ptr<int64_t>(), static_cast<size_t>(rows.numel())},
                   Values(grad._values().contiguous()));
}

std::vector<float> Joined(std::span<const Parameter> arrays) {
  std::vector<float> values;
  for (const Parameter& array : arrays) {
    values.insert(values.end(), array.values.begin(), array.values.end());
  }
  return values;
}

// Swaps the buffers back to `before`, and leaves in it how far they had moved.
void TakeChanges(std::span<const Parameter> buffers, std::span<float> before) {
  auto old = before.begin();
  for (const Parameter& buffer : buffers) {
    for (float& value : buffer.values) {
      const float change = value == *old ? 0 : value - *old;  // A mask may hold infinities.
      value = std::exchange(*old++, change);
    }
  }
}

}  // namespace

absl::StatusOr<std::shared_ptr<NetworkParts>> NetworkParts::Of(std::shared_ptr<Network> network) {
  auto parts = std::make_shared<NetworkParts>();
  std::set<const void*> sparse;
  for (const auto& module : network->modules()) {
    NoteIfSparse<torch::nn::EmbeddingImpl>(*module, sparse);
    NoteIfSparse<torch::nn::EmbeddingBagImpl>(*module, sparse);
  }
  std::set<const void*> seen;  // A tensor that two modules share counts once.
  for (const auto& item : network->named_parameters()) {
    if (!seen.insert(item->unsafeGetTensorImpl()).second) continue;
    absl::StatusOr<Parameter> parameter = Describe(item.key(), *item);
    if (!parameter.ok()) return parameter.status();
    if (!item->requires_grad()) {  // Frozen: weight decay must not reach it.
      parts->buffers.push_back(*std::move(parameter));
      continue;
    }
    const bool is_table = sparse.contains(item->data_ptr());
    (is_table ? parts->tables : parts->parameters).push_back(*std::move(parameter));
    (is_table ? parts->table_tensors : parts->parameter_tensors).push_back(*item);
    parts->parameter_count += item->numel();
  }
  for (const auto& item : network->named_buffers()) {
    if (item.key().ends_with("num_batches_tracked")) {
      parts->step_counters.push_back(*item);
      continue;
    }
    absl::StatusOr<Parameter> buffer = Describe(item.key(), *item);
    if (!buffer.ok()) return buffer.status();
    parts->buffers.push_back(*std::move(buffer));
  }
  parts->closed_form = dynamic_cast<const ClosedFormGradients*>(network.get());
  parts->network = std::move(network);
  return parts;
}

void NetworkParts::MoveTo(c10::Device device) {
  if (device.is_cpu()) return;
  std::vector<at::Tensor> staying = table_tensors;
  staying.insert(staying.end(), step_counters.begin(), step_counters.end());
  on_device.emplace(*network, staying, device);
}

void NetworkParts::SetTraining(bool training) const {
  if (network->is_training() != training) network->train(training);
}

Gradient NetworkParts::Differentiate(const Batch& batch) const {
  SetTraining(true);
  for (const at::Tensor& counter : step_counters) {
    *counter.data_ptr<int64_t>() = network->step() - 1;
  }
  Gradient gradient;
  gradient.buffer_changes = Joined(buffers);
  const Loss loss = network->TrainingLoss(batch);
  // Each op's backward pass keeps the dtype of its forward pass.
  const c10::impl::ExcludeDispatchKeyGuard no_autocast(c10::autocast_dispatch_keyset);
  numerics::Backward(loss.sum);
  if (on_device) on_device->FetchBuffers();
  TakeChanges(buffers, gradient.buffer_changes);
  if (on_device) on_device->SendBuffers();
  gradient.loss_sum = loss.sum.item<float>();
  gradient.terms = loss.terms;
  const auto tensors = std::make_shared<std::vector<at::Tensor>>();
  gradient.owner = tensors;
  for (const at::Tensor& parameter : parameter_tensors) {
    const at::Tensor grad = std::exchange(parameter.mutable_grad(), at::Tensor());
    tensors->push_back(grad.defined() ? grad.contiguous() : at::zeros_like(parameter));
    if (on_device) tensors->back() = tensors->back().cpu();
    gradient.by_parameter.push_back(Values(tensors->back()));
  }
  for (const at::Tensor& table : table_tensors) {
    gradient.by_table.push_back(RowsOf(std::exchange(table.mutable_grad(), at::Tensor())));
  }
  return gradient;
}

// `rows` starts as zeros.
void NetworkParts::DifferentiateEach(const Batch& batch, std::span<float> rows) const {
  float* out = rows.data();
  for (int64_t i = 0; i < std::ssize(rows) / parameter_count; ++i) {
    Batch example;
    for (const auto& [name, tensor] : batch) example.emplace(name, tensor.narrow(0, i, 1));
    const Gradient gradient = Differentiate(example);
    for (const std::span<float> part : gradient.by_parameter) {
      out = std::ranges::copy(part, out).out;
    }
    for (size_t table = 0; table < tables.size(); ++table) {
      const TableRows& part = gradient.by_table[table];
      const int64_t width = tables[table].shape[1];
      for (int64_t row = 0; row < std::ssize(part.rows); ++row) {
        std::copy_n(&part.values[row * width], width, out + (part.rows[row] * width));
      }
      out += tables[table].values.size();
    }
  }
}

Gradient NetworkParts::SumRows(double loss_sum, std::span<const float> rows) const {
  const auto sum = std::make_shared<float[]>(parameter_count);
  Gradient gradient;
  gradient.loss_sum = loss_sum;
  gradient.terms = std::ssize(rows) / parameter_count;
  gradient.owner = sum;
  for (size_t first = 0; first < rows.size(); first += parameter_count) {
    numerics::ActiveRoutines().add(parameter_count, sum.get(), &rows[first], sum.get());
  }
  gradient.by_parameter.reserve(parameters.size());
  float* part = sum.get();
  for (const Parameter& parameter : parameters) {
    gradient.by_parameter.emplace_back(part, parameter.values.size());
    part += parameter.values.size();
  }
  return gradient;
}

}  // namespace verbatim
