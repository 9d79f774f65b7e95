// The parts of a run that are worth timing. The loop announces them and reads no clock itself.
#ifndef VERBATIM_PIPELINE_TRAIN_PHASE_H_
#define VERBATIM_PIPELINE_TRAIN_PHASE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace verbatim {

enum class Phase : uint8_t {
  kSorter,
  kDataset,
  kForwardBackward,
  kCommunication,
  kOptimizer,
  kValidation,
  kCheckpoint,
};

inline constexpr auto kPhaseNames =
    std::to_array<std::string_view>({"sorter", "dataset", "forward-backward", "communication",
                                     "optimiser", "validation", "checkpoint"});
inline constexpr size_t kPhases = kPhaseNames.size();
static_assert(kPhases == static_cast<size_t>(Phase::kCheckpoint) + 1);

// Phases may nest. All calls come from the thread that steps.
class PhaseObserver {
 public:
  virtual ~PhaseObserver() = default;
  virtual void Enter(Phase phase) = 0;
  virtual void Leave(Phase phase) = 0;
};

class PhaseScope {
 public:
  // `observer` may be null.
  PhaseScope(PhaseObserver* observer, Phase phase) : observer_(observer), phase_(phase) {
    if (observer_ != nullptr) observer_->Enter(phase_);
  }
  ~PhaseScope() {
    if (observer_ != nullptr) observer_->Leave(phase_);
  }
  PhaseScope(const PhaseScope&) = delete;
  PhaseScope& operator=(const PhaseScope&) = delete;

 private:
  PhaseObserver* observer_;
  Phase phase_;
};

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_TRAIN_PHASE_H_
