// The event timer. Its memory is bounded, and so is its share of the time, however many and however
// short the steps are.
#ifndef VERBATIM_PIPELINE_RUN_PHASE_TIMER_H_
#define VERBATIM_PIPELINE_RUN_PHASE_TIMER_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "base/io/file.h"
#include "pipeline/run/profile.pb.h"
#include "pipeline/train/phase.h"

namespace verbatim {

// This process's resident memory, and its peak since a moment of the caller's choosing.
class MemoryGauge {
 public:
  struct Reading {
    int64_t bytes = 0;
    int64_t peak_bytes = 0;
  };

  MemoryGauge();

  // Reads, and starts the peak anew. Absent if the kernel does not offer both.
  std::optional<Reading> ReadAndReset() const;

 private:
  FileDescriptor status_;
  FileDescriptor reset_;
};

// Nanoseconds on a monotonic clock, so that setting the date disturbs no timing.
int64_t MonotonicNanoseconds();

class PhaseTimer final : public PhaseObserver {
 public:
  // It keeps this many of the first calls, and as many of the longest later ones.
  static constexpr size_t kEventsOfEachKind = 10000;

  // It always counts calls and time. If `detailed`, it also keeps events and reads the memory: for
  // every call, unless that would take over 1% of the time, and then for as many as fit.
  explicit PhaseTimer(bool detailed, int64_t (*clock)() = MonotonicNanoseconds);

  // Events count their time from here.
  void StartClock() { origin_ns_ = clock_(); }

  // Passes the phases on, outside their time. Call it while none is open. `listener` may be null.
  void set_listener(PhaseObserver* listener) { listener_ = listener; }

  // `gauge` reads a device's memory and starts its peak anew. It is called whenever the host's is
  // read.
  void set_device_gauge(std::function<MemoryGauge::Reading()> gauge) {
    device_gauge_ = std::move(gauge);
  }

  void Enter(Phase phase) override;
  void Leave(Phase phase) override;

  // The phases that were entered, in the order of Phase.
  RankProfile Profile(int rank) const;

 private:
  struct Call {
    Phase phase = {};
    int64_t start_ns = 0;
    int64_t duration_ns = 0;
    int64_t nested_ns = 0;
    int64_t start_bytes = 0;  // 0 if memory is not read for this call.
    int64_t peak_bytes = 0;
    MemoryGauge::Reading device = {};  // At the start, and the peak since.
  };

  struct Total {
    int64_t calls = 0;
    int64_t own_ns = 0;
    int64_t gauge_ns = 0;
    int64_t peak_bytes = 0;
    int64_t rise_bytes = 0;
    int64_t device_peak_bytes = 0;
    int64_t device_rise_bytes = 0;
  };

  // Hands the peak since the last reading to the open calls. Returns a call that starts with the
  // present bytes.
  Call ReadMemory();
  void Keep(const Call& call);

  int64_t (*clock_)();
  int64_t origin_ns_;
  PhaseObserver* listener_ = nullptr;
  std::optional<MemoryGauge> gauge_;  // Present if detailed.
  std::function<MemoryGauge::Reading()> device_gauge_;
  std::vector<Call> open_;
  std::array<Total, kPhases> totals_ = {};
  std::vector<Call> first_;
  std::vector<Call> longest_;  // A heap with the shortest on top.
};

// Adds times and calls to those of the same rank and phase, and keeps the higher peaks.
void AddTotals(const google::protobuf::RepeatedPtrField<PhaseTotal>& more,
               google::protobuf::RepeatedPtrField<PhaseTotal>& totals);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_RUN_PHASE_TIMER_H_
