// The parts of a run that are worth timing. The loop announces them and reads no clock itself.
#ifndef VERBATIM_PIPELINE_TRAIN_PHASE_H_
#define VERBATIM_PIPELINE_TRAIN_PHASE_H_

#include <cstdint>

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
