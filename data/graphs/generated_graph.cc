#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/registry.h"
#include "data/graphs/generated_graph.pb.h"
#include "data/graphs/nodes.h"
#include "numerics/random.h"

namespace verbatim {
namespace {

constexpr int kLinksOfNode = 2;

absl::StatusOr<Arrays> Decode(const Data& data, std::span<const SourceBytes> /*files*/) {
  const GeneratedGraph& config = data.GetExtension(generated_graph);
  const uint64_t classes = config.classes();
  GraphBuilder graph;
  for (uint64_t node = 0; node < classes * config.nodes_per_class(); ++node) {
    const numerics::RandomStream stream(
        {.purpose = numerics::Purpose::kGeneratedData, .item = node});
    uint64_t draws = 0;
    const uint64_t label = node % classes;
    std::vector<float> features(config.features());
    for (size_t i = 0; i < features.size(); ++i) {
      features[i] = stream.Unit(draws++) < (i % classes == label ? 0.25 : 0.08) ? 1 : 0;
    }
    graph.AddNode(features, absl::StrCat("class ", label));
    for (int link = 0; link < kLinksOfNode; ++link) {
      const uint64_t other = stream.Unit(draws++) < 0.85 ? label : (label + 1) % classes;
      graph.Link(node, (stream.Below(draws++, config.nodes_per_class()) * classes) + other);
    }
  }
  return std::move(graph).ToRecords();
}

absl::StatusOr<std::unique_ptr<Dataset>> Open(const Data& data, const Arrays& records,
                                              uint64_t split_seed) {
  const GeneratedGraph& config = data.GetExtension(generated_graph);
  const int64_t quarter = config.nodes_per_class() / 4;
  return OpenNodes(records, {quarter, quarter * config.classes(), quarter * config.classes()},
                   split_seed);
}

const bool kRegistered = Registry<Reader>::Add(
    "verbatim.generated_graph", {.decode = Decode, .open = Open, .reads_files = false});

}  // namespace
}  // namespace verbatim
