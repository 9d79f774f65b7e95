#include "pipeline/report/difference.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "pipeline/report/text.h"
#include "pipeline/spec/published.h"
#include "pipeline/spec/schema.h"
#include "pipeline/spec/spec.h"

namespace verbatim {
namespace {

struct FieldPair {
  std::array<std::string, 2> values = {"-", "-"};
  bool in_id = true;
};

void Collect(const google::protobuf::Message& message, std::string_view parent, bool in_id,
             size_t side, std::map<std::string, FieldPair>& pairs) {
  for (const auto* field : FieldsOf(*message.GetDescriptor())) {
    const bool counts = in_id && !RulesOf(*field).outside_id();
    for (const int index : IndicesOf(message, *field)) {
      const std::string path = PathOf(parent, *field, index);
      pairs[path].in_id = counts;
      if (field->message_type() == nullptr) {
        pairs[path].values[side] = ScalarText(GetScalar(message, *field, index));
        continue;
      }
      if (IsChoice(*field)) pairs[path].values[side] = "chosen";
      Collect(GetMessage(message, *field, index), path, counts, side, pairs);
    }
  }
}

// Empty if the two are the same.
std::string Difference(const Array& a, const Array& b) {
  if (a.dtype != b.dtype) return "another type";
  if (a.shape != b.shape) {
    return absl::StrCat("shapes [", absl::StrJoin(a.shape, ", "), "] and [",
                        absl::StrJoin(b.shape, ", "), "]");
  }
  if (a.bytes == b.bytes) return "";
  if (a.dtype != DType::kFloat32) return "other values";
  const std::span<const float> x = a.values<float>();
  const std::span<const float> y = b.values<float>();
  int64_t count = 0;
  double largest = 0;
  for (size_t i = 0; i < x.size(); ++i) {
    if (std::bit_cast<uint32_t>(x[i]) == std::bit_cast<uint32_t>(y[i])) continue;
    ++count;
    const double gap = std::abs(double{x[i]} - y[i]);
    if (gap > largest || std::isnan(gap)) largest = gap;
  }
  return absl::StrFormat("%s of %s values, by up to %.2g", CountText(count),
                         CountText(std::ssize(x)), largest);
}

}  // namespace

std::string SpecDifferences(const Experiment& a, const Experiment& b) {
  std::map<std::string, FieldPair> pairs;
  Collect(WithDefaults(WithoutSecrets(a)), "", true, 0, pairs);
  Collect(WithDefaults(WithoutSecrets(b)), "", true, 1, pairs);
  std::vector<std::vector<std::string>> rows = {{"Field", "In the id", "A", "B"}};
  for (const auto& [path, pair] : pairs) {
    if (pair.values[0] == pair.values[1]) continue;
    rows.push_back({path, pair.in_id ? "yes" : "no", pair.values[0], pair.values[1]});
  }
  return rows.size() > 1 ? TableText(rows, "llll") : "";
}

std::string TensorDifferences(const Arrays& a, const Arrays& b) {
  std::vector<std::vector<std::string>> rows = {{"Tensor", "Difference"}};
  for (const auto& [name, array] : a) {
    const auto other = b.find(name);
    const std::string text = other == b.end() ? "only in A" : Difference(array, other->second);
    if (!text.empty()) rows.push_back({name, text});
  }
  for (const auto& [name, array] : b) {
    if (!a.contains(name)) rows.push_back({name, "only in B"});
  }
  return rows.size() > 1 ? TableText(rows, "ll") : "";
}

}  // namespace verbatim
