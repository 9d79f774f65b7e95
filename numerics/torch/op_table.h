// The entries that op_call.h's functions have registered, and which of them belong to an op.
#ifndef VERBATIM_NUMERICS_TORCH_OP_TABLE_H_
#define VERBATIM_NUMERICS_TORCH_OP_TABLE_H_

#include <ATen/core/function_schema.h>
#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "numerics/torch/op_call.h"

namespace verbatim::numerics {

enum class Kind : uint8_t { kHostKernel, kKernel, kDefinition, kComposite };

// An op has at most one entry of each. A user's stands alone. Of the others, one that refuses
// leaves the call to the next.
enum Tier : uint8_t { kUsers, kFirst, kReal, kComplex, kTiers };

struct Entry {
  PortableOp op;
  Kind kind;
  Tier tier;
};

using Entries = std::array<const Entry*, kTiers>;

// For each tier, the entry under the op's own name, or else that of the op whose in-place or `out`
// form it is, or else the one for all overloads.
Entries EntriesFor(const c10::FunctionSchema& schema);
// Whether any is under its own name.
bool IsNamed(const c10::FunctionSchema& schema);

// "add" for add, add_ and add.out.
std::string_view Stem(const c10::FunctionSchema& schema);
// The arguments that take the results: none, the first, or those named `out`.
std::vector<int> Receivers(const c10::FunctionSchema& schema);

std::string_view FileOf(const PortableOp& op);

// The names under which Verbatim's own ops are registered, by the file that does it.
std::map<std::string, std::set<std::string>> PortableOpsByFile();

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_TORCH_OP_TABLE_H_
