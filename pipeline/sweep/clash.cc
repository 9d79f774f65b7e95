#include "pipeline/sweep/clash.h"

#include <cstddef>

#include "absl/strings/strip.h"
#include "pipeline/spec/experiment.pb.h"
#include "pipeline/spec/schema.h"

namespace verbatim::sweep {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

// One part of a path, such as "seed", "source[0]" or "[verbatim.gpt]".
struct Part {
  std::string_view name;
  std::string_view index;
  const FieldDescriptor* field = nullptr;  // Null if there is none, which parsing will tell.
};

Part TakePart(std::string_view& path, const Descriptor* type) {
  const auto take = [&](size_t length) {
    const std::string_view taken = path.substr(0, length);
    path.remove_prefix(taken.size());
    return taken;
  };
  Part part;
  part.name = take(path.starts_with('[') ? path.find(']') + 1 : path.find_first_of(".["));
  part.index = take(path.find('.'));
  absl::ConsumePrefix(&path, ".");
  if (type == nullptr) return part;
  for (const FieldDescriptor* field : FieldsOf(*type)) {
    if (part.name == NameOf(*field) || part.name == field->name()) part.field = field;
  }
  return part;
}

bool AreRivals(const FieldDescriptor& a, const FieldDescriptor& b) {
  return IsChoice(a) && IsChoice(b) && a.containing_oneof() == b.containing_oneof();
}

}  // namespace

bool Undoes(std::string_view later, std::string_view earlier) {
  for (const Descriptor* type = Experiment::descriptor(); !later.empty();) {
    if (earlier.empty()) return false;
    const Part a = TakePart(later, type);
    const Part b = TakePart(earlier, type);
    const bool known = a.field != nullptr && b.field != nullptr;
    if (known ? a.field != b.field : a.name != b.name)
      return known && AreRivals(*a.field, *b.field);
    if (!a.index.empty() && a.index != b.index) return false;
    type = known ? a.field->message_type() : nullptr;
  }
  return true;
}

}  // namespace verbatim::sweep
