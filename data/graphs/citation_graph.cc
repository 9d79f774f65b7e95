// The reader of graphs in the format of Cora.
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/registry.h"
#include "base/status.h"
#include "data/formats/text_lines.h"
#include "data/formats/unpack.h"
#include "data/graphs/citation_graph.pb.h"
#include "data/graphs/nodes.h"
#include "data/splits.h"
#include "data/table/cell.h"
#include "data/table/sheet.h"

namespace verbatim {
namespace {

using tables::Quoted;

// Set apart by the first of these that the line has.
std::vector<std::string_view> Fields(std::string_view line) {
  constexpr std::string_view kSeparators = "\t;, ";
  size_t choice = 0;
  while (choice + 1 < kSeparators.size() && !absl::StrContains(line, kSeparators[choice])) ++choice;
  std::vector<std::string_view> fields;
  for (std::string_view field : absl::StrSplit(line, kSeparators[choice])) {
    if (field.empty() && kSeparators[choice] == ' ') continue;
    field = tables::Trimmed(field);
    fields.push_back(absl::StripSuffix(absl::StripPrefix(field, "\""), "\""));
  }
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  return fields;
}

class Decoder {
 public:
  absl::Status AddNode(std::string_view line) {
    const std::vector<std::string_view> fields = Fields(line);
    if (fields.empty()) return absl::OkStatus();
    if (fields.size() < 3) return BadInput("a node needs an id, at least one feature and a class");
    if (graph_.nodes() > 0 && std::ssize(fields) - 2 != graph_.features()) {
      return BadInput("this node has ", fields.size() - 2, " features, but the first has ",
                      graph_.features());
    }
    std::vector<float> features;
    for (const std::string_view field : std::span(fields).subspan(1, fields.size() - 2)) {
      const std::optional<double> value = field == "0" ? 0 : tables::ParseNumber(field, '.');
      if (!value) {
        return BadInput("feature ", features.size() + 1, " is ", Quoted(field),
                        ", which is no number; the file has no header, and decimals have a point");
      }
      features.push_back(*value);
    }
    if (!nodes_.emplace(fields.front(), graph_.nodes()).second) {
      return BadInput("the id ", Quoted(fields.front()), " has a line already; remove one");
    }
    graph_.AddNode(features, std::string(fields.back()));
    return absl::OkStatus();
  }

  absl::Status AddLink(std::string_view line) {
    const std::vector<std::string_view> fields = Fields(line);
    if (fields.empty()) return absl::OkStatus();
    if (fields.size() != 2) return BadInput("a link needs two ids, but has ", fields.size());
    VERBATIM_ASSIGN_OR_RETURN(const int64_t cited, Node(fields[0]));
    VERBATIM_ASSIGN_OR_RETURN(const int64_t citing, Node(fields[1]));
    graph_.Link(cited, citing);
    return absl::OkStatus();
  }

  absl::Status AddSplits(const SourceBytes& file) {
    const std::vector<std::string> names = {"paper_id", "split"};
    VERBATIM_ASSIGN_OR_RETURN(auto sheet, tables::Sheet::Open({&file, 1}, {}, names));
    VERBATIM_ASSIGN_OR_RETURN(tables::SheetColumn* const ids, sheet.Find(names[0]));
    VERBATIM_ASSIGN_OR_RETURN(tables::SheetColumn* const splits, sheet.Find(names[1]));
    VERBATIM_RETURN_IF_ERROR(sheet.ReadRows(std::vector{ids, splits}));
    std::set<int64_t> listed;
    bool any = false;
    for (int64_t row = 0; row < sheet.rows(); ++row) {
      const absl::StatusOr<int64_t> node = Node(ids->cells[row]);
      if (!node.ok()) return WithContext(node.status(), sheet.Place(*ids, row));
      if (!listed.insert(*node).second) {
        return BadInput(sheet.Place(*ids, row), " has this id twice; remove one");
      }
      if (const std::optional<Split> split = SplitCalled(splits->cells[row])) {
        graph_.Assign(*node, *split);
        any = true;
      } else if (!absl::EqualsIgnoreCase(splits->cells[row], "unused")) {
        return BadInput(sheet.Place(*splits, row), " has ", Quoted(splits->cells[row]),
                        "; write train, validation, test or unused");
      }
    }
    return any ? absl::OkStatus() : BadInput(file.name, ": every node is unused");
  }

  GraphBuilder& graph() { return graph_; }

 private:
  absl::StatusOr<int64_t> Node(std::string_view id) const {
    const auto found = nodes_.find(id);
    if (found != nodes_.end()) return found->second;
    return BadInput("no node has the id ", Quoted(id), "; add the node or remove this line");
  }

  GraphBuilder graph_;
  std::map<std::string, int64_t, std::less<>> nodes_;
};

absl::StatusOr<Arrays> Decode(const Data& data, std::span<const SourceBytes> source) {
  const CitationGraph& config = data.GetExtension(citation_graph);
  const std::string content = absl::StrCat(config.name(), ".content");
  const std::string cites = absl::StrCat(config.name(), ".cites");
  std::vector<std::string_view> names = {content, cites};
  if (!config.split_file().empty()) names.emplace_back(config.split_file());
  VERBATIM_ASSIGN_OR_RETURN(const std::vector<SourceBytes> files, FindFiles(source, names));
  Decoder decoder;
  VERBATIM_RETURN_IF_ERROR(
      ForEachLine(files[0], [&](std::string_view line) { return decoder.AddNode(line); }));
  if (decoder.graph().nodes() == 0) return BadInput(files[0].name, ": there is no node");
  VERBATIM_RETURN_IF_ERROR(
      ForEachLine(files[1], [&](std::string_view line) { return decoder.AddLink(line); }));
  if (files.size() > 2) VERBATIM_RETURN_IF_ERROR(decoder.AddSplits(files[2]));
  return std::move(decoder.graph()).ToRecords();
}

absl::StatusOr<std::unique_ptr<Dataset>> Open(const Data& data, const Arrays& records,
                                              uint64_t split_seed) {
  const CitationGraph& config = data.GetExtension(citation_graph);
  return OpenNodes(records,
                   {config.train_per_class(), config.validation_nodes(), config.test_nodes()},
                   split_seed);
}

const bool kRegistered = Registry<Reader>::Add("verbatim.citation_graph", {Decode, Open});

}  // namespace
}  // namespace verbatim
