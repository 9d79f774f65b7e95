#include "models/learner.h"

#include <exception>
#include <new>
#include <optional>
#include <utility>

#include "base/extension.h"
#include "base/registry.h"
#include "base/status.h"
#include "models/model.pb.h"
#include "models/network.h"
#include "numerics/buffer.h"
#include "numerics/torch/op_call.h"
#include "numerics/torch/portable_scope.h"

namespace verbatim {
namespace {

absl::Status TooLarge() {
  return BadInput(
      "the model does not fit in three quarters of this machine's memory; make it smaller, or "
      "lower training.batch_size or raise training.shards");
}

// Runs `body`, which returns a Status or StatusOr, under portable numerics.
template <typename Body>
auto Portably(std::optional<numerics::RandomAddress> address, Body body) -> decltype(body()) {
  try {
    const numerics::PortableScope scope(address);
    return body();
  } catch (const numerics::RefusedOp& refusal) {
    return absl::UnimplementedError(refusal.what());
  } catch (const std::bad_alloc&) {
    return TooLarge();
  } catch (const c10::Error& error) {
    return absl::InternalError(absl::StrCat("the model failed: ", error.what_without_backtrace()));
  } catch (const std::exception& error) {
    return absl::InternalError(absl::StrCat("the model failed: ", error.what()));
  }
}

at::ScalarType TorchType(DType dtype) {
  switch (dtype) {
    case DType::kUint8:
      return at::kByte;
    case DType::kUint16:
      return at::kUInt16;
    case DType::kInt64:
      return at::kLong;
    case DType::kFloat32:
      break;
  }
  return at::kFloat;
}

at::Tensor AsTensor(const Array& array) {
  return at::from_blob(const_cast<char*>(array.bytes.data()), array.shape, TorchType(array.dtype));
}

// Whatever else a network held would be missing from checkpoints.
absl::Status CheckTrainable(const Network& network, int copies) {
  if (!network.buffers().empty()) return absl::UnimplementedError("a model may hold no buffers");
  int64_t bytes = 0;
  for (const auto& parameter : network.named_parameters()) {
    if (parameter->scalar_type() != at::kFloat || !parameter->is_contiguous()) {
      return absl::UnimplementedError(parameter.key() + " must be contiguous float32");
    }
    bytes += static_cast<int64_t>(parameter->nbytes());
  }
  return bytes * (copies - 1) > numerics::BufferBytesLeft() ? TooLarge() : absl::OkStatus();
}

}  // namespace

Batch AsBatch(const Arrays& arrays) {
  Batch batch;
  for (const auto& [name, array] : arrays) batch.emplace(name, AsTensor(array));
  return batch;
}

absl::StatusOr<Learner> Learner::Create(const Model& model, const DataShape& data, uint64_t seed,
                                        int copies) {
  VERBATIM_ASSIGN_OR_RETURN(const ModelFamily family,
                            Registry<ModelFamily>::Find(ChosenExtension(model)));
  VERBATIM_RETURN_IF_ERROR(Portably(std::nullopt, [&]() -> absl::Status {
    VERBATIM_ASSIGN_OR_RETURN(const auto unfilled, family.create(model, data));
    return CheckTrainable(*unfilled, copies);
  }));
  const numerics::RandomAddress address = {.seed = seed,
                                           .purpose = numerics::Purpose::kInitialWeights};
  return Portably(address, [&]() -> absl::StatusOr<Learner> {
    VERBATIM_ASSIGN_OR_RETURN(auto network, family.create(model, data));
    return Learner(std::move(network));
  });
}

Learner::Learner(std::shared_ptr<Network> network) : network_(std::move(network)) {
  for (const auto& parameter : network_->named_parameters()) {
    parameters_.push_back(
        {parameter.key(), parameter->sizes().vec(), numerics::Values(parameter.value())});
  }
}

absl::StatusOr<Gradient> Learner::Differentiate(const Arrays& batch,
                                                const numerics::RandomAddress& address) {
  return Portably(address, [&]() -> absl::StatusOr<Gradient> {
    network_->train();
    const Loss loss = network_->TrainingLoss(AsBatch(batch));
    loss.sum.backward();
    const auto tensors = std::make_shared<std::vector<at::Tensor>>();
    Gradient gradient = {loss.sum.item<float>(), loss.terms, {}, tensors};
    for (const at::Tensor& parameter : network_->parameters()) {
      const at::Tensor grad = std::exchange(parameter.mutable_grad(), at::Tensor());
      tensors->push_back(grad.defined() ? grad.contiguous() : at::zeros_like(parameter));
      gradient.by_parameter.push_back(numerics::Values(tensors->back()));
    }
    return gradient;
  });
}

absl::Status Learner::Evaluate(const Arrays& batch, const numerics::RandomAddress& address,
                               Tally& tally) {
  return Portably(address, [&] {
    const at::NoGradGuard no_grad;
    network_->eval();
    network_->Evaluate(AsBatch(batch), tally);
    return absl::OkStatus();
  });
}

Metrics Learner::Summarize(const Tally& tally) const { return network_->Summarize(tally); }

absl::StatusOr<std::vector<float>> Learner::NextTokenScores(std::span<const int64_t> tokens) {
  const numerics::RandomAddress address = {.purpose = numerics::Purpose::kValidation};
  return Portably(address, [&]() -> absl::StatusOr<std::vector<float>> {
    const at::NoGradGuard no_grad;
    network_->eval();
    const at::Tensor scores =
        network_->NextTokenScores(AsTensor(Array::View(tokens, {1, std::ssize(tokens)})));
    if (!scores.defined()) return BadInput("the model is not a language model");
    const at::Tensor last = scores.select(1, -1).contiguous();
    const std::span<const float> values = numerics::Values(last);
    return std::vector<float>(values.begin(), values.end());
  });
}

}  // namespace verbatim
