// A network's tensors sorted by how they are trained, and the passes that give their gradients.
#ifndef VERBATIM_MODELS_NETWORK_PARTS_H_
#define VERBATIM_MODELS_NETWORK_PARTS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "models/device_copy.h"
#include "models/gradient.h"
#include "models/network.h"

namespace verbatim {

struct NetworkParts {
  // Unimplemented if the network holds a tensor that a checkpoint could not.
  static absl::StatusOr<std::shared_ptr<NetworkParts>> Of(std::shared_ptr<Network> network);

  // The spans below stay on the host.
  void MoveTo(c10::Device device);
  void SetTraining(bool training) const;

  // These two need a scope, portable or native.
  Gradient Differentiate(const Batch& batch) const;
  void DifferentiateEach(const Batch& batch, std::span<float> rows) const;

  // Adds up the rows of `closed_form`, in order.
  Gradient SumRows(double loss_sum, std::span<const float> rows) const;

  std::shared_ptr<Network> network;
  const ClosedFormGradients* closed_form = nullptr;
  std::vector<Parameter> parameters;
  std::vector<Parameter> tables;
  std::vector<Parameter> buffers;
  std::vector<at::Tensor> parameter_tensors;
  std::vector<at::Tensor> table_tensors;
  // Batch norms count their steps. The loop knows that number, so checkpoints leave them out.
  std::vector<at::Tensor> step_counters;
  int64_t parameter_count = 0;
  std::optional<DeviceCopy> on_device;  // Absent on the CPU.
};

}  // namespace verbatim

#endif  // VERBATIM_MODELS_NETWORK_PARTS_H_
