#include <string>
#include <string_view>
#include <vector>

#include "numerics/routines.h"
#include "numerics/runtime.h"

namespace verbatim::numerics {
namespace {

std::vector<const Routines*> Available() {
  std::vector<const Routines*> available = VectorRoutines();
  available.push_back(&ScalarRoutines());
  return available;
}

const Routines*& Active() {
  static const Routines* active = Available().front();
  return active;
}

}  // namespace

const Routines& ActiveRoutines() { return *Active(); }

std::vector<std::string> AvailableIsas() {
  std::vector<std::string> names;
  for (const Routines* routines : Available()) names.emplace_back(routines->isa);
  return names;
}

bool SetIsa(std::string_view name) {
  for (const Routines* routines : Available()) {
    if (routines->isa == name) Active() = routines;
  }
  return Isa() == name;
}

std::string_view Isa() { return Active()->isa; }

}  // namespace verbatim::numerics
