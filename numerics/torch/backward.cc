#include "numerics/torch/backward.h"

#include <torch/csrc/autograd/engine.h>
#include <torch/csrc/autograd/functions/accumulate_grad.h>
#include <torch/csrc/autograd/input_buffer.h>

#include <cstdint>
#include <optional>
#include <queue>
#include <string>
#include <typeinfo>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "numerics/torch/portable_scope.h"

namespace verbatim::numerics {
namespace {

using torch::autograd::Edge;
using torch::autograd::Node;
using torch::autograd::variable_list;

struct Pending {
  int missing = 0;  // The edges to the node that have yet to deliver.
  variable_list grads;
};

using Graph = absl::flat_hash_map<Node*, Pending>;

bool HasHooks(Node& node) {
  return !node.pre_hooks().empty() || !node.post_hooks().empty() ||
         !node.tensor_pre_hooks().empty() || !node.retains_grad_hooks().empty() ||
         node.tensor_post_acc_grad_hooks() != nullptr;
}

// Nothing if a node has hooks.
std::optional<Graph> GraphBelow(Node* root) {
  Graph graph;
  graph.reserve(64);
  graph[root].grads.resize(root->num_inputs());
  for (std::vector<Node*> unvisited = {root}; !unvisited.empty();) {
    Node& node = *unvisited.back();
    unvisited.pop_back();
    if (HasHooks(node)) return std::nullopt;
    for (const Edge& edge : node.next_edges()) {
      if (!edge.is_valid()) continue;
      Pending& next = graph[edge.function.get()];
      if (next.missing++ > 0) continue;
      next.grads.resize(edge.function->num_inputs());
      unvisited.push_back(edge.function.get());
    }
  }
  return graph;
}

void Deliver(at::Tensor grad, at::Tensor& sum, Node* receiver) {
  if (!sum.defined()) {
    sum = std::move(grad);
    return;
  }
  // LibTorch knows when to add in place, and how to add sparse gradients.
  torch::autograd::InputBuffer both(1);
  both.add(0, std::move(sum), std::nullopt, std::nullopt, receiver);
  both.add(0, std::move(grad), std::nullopt, std::nullopt, receiver);
  sum = std::move(both.buffer[0]);
}

// A parameter's first gradient becomes its own, if nothing else can see that memory.
bool Adopt(Node& node, variable_list& grads) {
  if (typeid(node) != typeid(torch::autograd::AccumulateGrad)) return false;
  const at::Tensor& parameter = static_cast<torch::autograd::AccumulateGrad&>(node).variable;
  at::Tensor& grad = grads[0];
  if (!parameter.requires_grad() || parameter.mutable_grad().defined() || !grad.defined() ||
      grad.layout() != at::kStrided || !grad.is_contiguous() || grad.requires_grad() ||
      grad.use_count() != 1 || grad.storage().use_count() != 1) {
    return false;
  }
  parameter.mutable_grad() = std::move(grad);
  return true;
}

variable_list Evaluate(Node& node, variable_list grads) {
  if (Adopt(node, grads)) return {};
  node.will_release_variables();
  variable_list results = node(std::move(grads));
  // An op on the GPU may have had inputs on the host.
  for (size_t i = 0; i < results.size() && i < node.num_outputs(); ++i) {
    const Edge& edge = node.next_edge(i);
    if (!results[i].defined() || !edge.is_valid()) continue;
    const c10::Device device = edge.function->input_metadata(edge.input_nr).device();
    if (results[i].device() != device) results[i] = results[i].to(device);
  }
  // This also sums over what the forward pass broadcast.
  torch::autograd::validate_outputs(node.next_edges(), results, [&](const std::string& problem) {
    return node.name() + " returned an " + problem;
  });
  node.release_variables();
  return results;
}

}  // namespace

void Backward(const at::Tensor& loss) {
  Node* root = loss.grad_fn().get();
  std::optional<Graph> graph;
  if (PortableScope::Active() && root != nullptr && loss.numel() == 1) graph = GraphBelow(root);
  if (!graph) {
    loss.backward();
    return;
  }
  const at::NoGradGuard no_grad;
  graph->at(root).grads[loss.output_nr()] = loss.new_ones(loss.sizes());
  // Of the nodes that are ready, the one made last goes first. That fixes the order of each sum.
  std::priority_queue<std::pair<uint64_t, Node*>> ready;
  for (ready.emplace(root->sequence_nr(), root); !ready.empty();) {
    Node& node = *ready.top().second;
    ready.pop();
    variable_list results = Evaluate(node, std::move(graph->at(&node).grads));
    for (size_t i = 0; i < results.size(); ++i) {
      Node* receiver = node.next_edge(i).function.get();
      if (receiver == nullptr) continue;
      Pending& next = graph->at(receiver);
      Deliver(std::move(results[i]), next.grads[node.next_edge(i).input_nr], receiver);
      if (--next.missing == 0) ready.emplace(receiver->sequence_nr(), receiver);
    }
  }
}

}  // namespace verbatim::numerics
