#include "pipeline/energy/power_goal.h"

#include <algorithm>
#include <limits>

namespace verbatim::energy {

int ChooseLimit(const PowerGoal& goal, std::span<const PowerMeasurement> profile, int gpus) {
  const PowerMeasurement& highest =
      *std::ranges::max_element(profile, {}, &PowerMeasurement::watts);
  const auto badness = [&](const PowerMeasurement& at) -> double {
    switch (goal.kind) {
      case PowerGoal::Kind::kEnergy:
        return at.joules();
      case PowerGoal::Kind::kTime:
        return at.seconds();
      case PowerGoal::Kind::kCost:
        return ZeusCost(goal.eta, at.joules(), highest.watts() * gpus, at.seconds());
      case PowerGoal::Kind::kSlowdown:
        break;
    }
    const bool fast_enough = at.seconds() <= goal.max_slowdown * highest.seconds();
    return fast_enough ? at.watts() : std::numeric_limits<double>::infinity();
  };
  return std::ranges::min_element(profile, {}, badness)->watts();
}

}  // namespace verbatim::energy
