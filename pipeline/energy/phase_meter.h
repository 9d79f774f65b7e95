// Follows one rank's counters through the phases of a run. It reads them where a phase begins or
// ends, but at most once a millisecond and for 1% of the time. The energy between two readings is
// shared out by time among the phases between them.
#ifndef VERBATIM_PIPELINE_ENERGY_PHASE_METER_H_
#define VERBATIM_PIPELINE_ENERGY_PHASE_METER_H_

#include <array>
#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "pipeline/energy/windows.h"
#include "pipeline/run/energy.pb.h"
#include "pipeline/train/phase.h"

namespace verbatim::energy {

class PhaseMeter final : public PhaseObserver {
 public:
  // `windows` must outlive this.
  explicit PhaseMeter(Windows& windows);

  void Enter(Phase phase) override;
  void Leave(Phase phase) override;

  // The counters and phases since the last call, or else why they are unavailable.
  SegmentEnergy Take(int rank);

 private:
  // Gives the time since the last call to the innermost open phase.
  void Advance();
  void Read();

  Windows& windows_;
  absl::Status status_;
  std::vector<Phase> open_;
  int64_t now_ns_;
  int64_t read_at_ns_;
  int64_t next_read_ns_;
  std::array<int64_t, kPhases> unread_ns_ = {};
  std::array<double, kPhases> by_phase_ = {};
  std::vector<double> by_counter_;
};

}  // namespace verbatim::energy

#endif  // VERBATIM_PIPELINE_ENERGY_PHASE_METER_H_
