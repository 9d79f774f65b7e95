#include "numerics/torch/op_table.h"

#include <ATen/core/dispatch/Dispatcher.h>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "absl/strings/strip.h"

namespace verbatim::numerics {
namespace {

std::vector<Entry>& Registered() {
  static auto* const entries = new std::vector<Entry>;
  return *entries;
}

std::string_view OwnDirectory() {
  return absl::StripSuffix(absl::StripPrefix(__FILE__, "./"), "op_table.cc");
}

bool Register(std::initializer_list<PortableOp> ops, Kind kind, Tier tier = kFirst) {
  for (const PortableOp& op : ops)
    Registered().push_back({op, kind, FileOf(op).starts_with(OwnDirectory()) ? tier : kUsers});
  return true;
}

bool Register(std::initializer_list<const char*> names, void (*kernel)(OpCall& call),
              std::source_location place, Kind kind, Tier tier = kFirst) {
  for (const char* name : names) Register({{name, kernel, place}}, kind, tier);
  return true;
}

// Equal for an op and for its in-place and `out` forms.
std::string Signature(const c10::FunctionSchema& schema) {
  std::string signature(Stem(schema));
  for (const c10::Argument& argument : schema.arguments()) {
    if (!argument.is_out()) signature += " " + argument.type()->str();
  }
  return signature;
}

// Under their names, and those of ops that write to no argument under their signatures too.
const std::unordered_map<std::string, Entries>& Table() {
  static const auto* const table = [] {
    auto* entries = new std::unordered_map<std::string, Entries>;
    for (const Entry& entry : Registered()) {
      const std::string name = entry.op.name;
      TORCH_CHECK(std::exchange((*entries)[name][entry.tier], &entry) == nullptr, name,
                  " has two kernels");
      const size_t dot = name.find('.');
      const auto op = c10::Dispatcher::singleton().findSchema(
          {"aten::" + name.substr(0, dot), dot == std::string::npos ? "" : name.substr(dot + 1)});
      // Ours may name ops that only other versions of LibTorch have.
      TORCH_CHECK(op.has_value() || entry.tier != kUsers, "ATen has no op ", name);
      if (op && Receivers(op->schema()).empty() && !op->schema().returns().empty())
        (*entries)["(" + Signature(op->schema())][entry.tier] = &entry;
    }
    return entries;
  }();
  return *table;
}

Entries Find(const std::string& key) {
  const auto found = Table().find(key);
  return found == Table().end() ? Entries() : found->second;
}

Entries Named(const c10::FunctionSchema& schema) {
  return Find(c10::toString(schema.operator_name()).substr(6));
}

}  // namespace

std::string_view FileOf(const PortableOp& op) {
  return absl::StripPrefix(op.place.file_name(), "./");
}

std::string_view Stem(const c10::FunctionSchema& schema) {
  const std::string_view name = absl::StripPrefix(schema.name(), "aten::");
  return name.ends_with("__") ? name : absl::StripSuffix(name, "_");
}

std::vector<int> Receivers(const c10::FunctionSchema& schema) {
  std::vector<int> receivers;
  for (int i = 0; i < std::ssize(schema.arguments()); ++i) {
    const c10::Argument& argument = schema.arguments()[i];
    if (argument.is_out() || (i == 0 && schema.is_mutable({c10::SchemaArgType::input, 0})))
      receivers.push_back(i);
  }
  return receivers.size() == schema.returns().size() ? receivers : std::vector<int>();
}

Entries EntriesFor(const c10::FunctionSchema& schema) {
  Entries entries = {};
  if (!schema.name().starts_with("aten::")) return entries;
  for (const Entries& found :
       {Named(schema), Receivers(schema).empty() ? Entries() : Find("(" + Signature(schema)),
        Find(c10::str(Stem(schema), ".*"))}) {
    for (int tier = 0; tier < kTiers; ++tier) {
      if (entries[tier] == nullptr) entries[tier] = found[tier];
    }
  }
  return entries;
}

bool IsNamed(const c10::FunctionSchema& schema) { return Named(schema) != Entries(); }

std::map<std::string, std::set<std::string>> PortableOpsByFile() {
  std::map<std::string, std::set<std::string>> names;
  for (const Entry& entry : Registered()) {
    if (entry.tier != kUsers)
      names[std::string(absl::StripPrefix(FileOf(entry.op), OwnDirectory()))].insert(entry.op.name);
  }
  return names;
}

bool RegisterPortableOps(std::initializer_list<PortableOp> ops) {
  return Register(ops, Kind::kHostKernel);
}

bool RegisterPortableOps(std::initializer_list<const char*> names, void (*kernel)(OpCall& call),
                         std::source_location place) {
  return Register(names, kernel, place, Kind::kHostKernel);
}

bool RegisterOpsForAnyDevice(std::initializer_list<PortableOp> ops) {
  return Register(ops, Kind::kKernel);
}

bool RegisterOpsForAnyDevice(std::initializer_list<const char*> names, void (*kernel)(OpCall& call),
                             std::source_location place) {
  return Register(names, kernel, place, Kind::kKernel);
}

bool RegisterDefinedOps(std::initializer_list<PortableOp> ops) {
  return Register(ops, Kind::kDefinition);
}

bool RegisterGeneralOps(std::initializer_list<PortableOp> ops) {
  return Register(ops, Kind::kDefinition, kReal);
}

bool RegisterGeneralOps(std::initializer_list<const char*> names, void (*kernel)(OpCall& call),
                        std::source_location place) {
  return Register(names, kernel, place, Kind::kDefinition, kReal);
}

bool RegisterComplexOps(std::initializer_list<PortableOp> ops) {
  return Register(ops, Kind::kDefinition, kComplex);
}

bool RegisterCompositeOps(std::initializer_list<const char*> names, std::source_location place) {
  return Register(names, nullptr, place, Kind::kComposite);
}

}  // namespace verbatim::numerics
