#include "pipeline/energy/phase_meter.h"

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <utility>

namespace verbatim::energy {
namespace {

constexpr std::string_view kWindow = "phases";
// No counter is refreshed more often.
constexpr int64_t kLeastGapNs = 1'000'000;
constexpr int64_t kTimePerReadingTime = 100;

}  // namespace

PhaseMeter::PhaseMeter(Windows& windows)
    : windows_(windows),
      status_(windows.Begin(kWindow)),
      now_ns_(windows.now_ns()),
      read_at_ns_(now_ns_),
      next_read_ns_(now_ns_ + kLeastGapNs),
      by_counter_(windows.counters().size()) {}

void PhaseMeter::Enter(Phase phase) {
  Advance();
  if (now_ns_ >= next_read_ns_) Read();
  open_.push_back(phase);
}

void PhaseMeter::Leave(Phase /*phase*/) {
  Advance();
  if (now_ns_ >= next_read_ns_) Read();
  open_.pop_back();
}

void PhaseMeter::Advance() {
  const int64_t before = std::exchange(now_ns_, windows_.now_ns());
  if (!open_.empty()) unread_ns_[static_cast<size_t>(open_.back())] += now_ns_ - before;
}

void PhaseMeter::Read() {
  const absl::StatusOr<Measurement> lap = windows_.Lap(kWindow);
  status_.Update(lap.status());
  double joules = 0;
  for (size_t i = 0; lap.ok() && i < by_counter_.size(); ++i) {
    by_counter_[i] += lap->joules[i];
    joules += lap->joules[i];
  }
  const auto span_ns = static_cast<double>(std::max<int64_t>(now_ns_ - read_at_ns_, 1));
  for (size_t i = 0; i < kPhases; ++i) {
    by_phase_[i] += joules * static_cast<double>(std::exchange(unread_ns_[i], 0)) / span_ns;
  }
  read_at_ns_ = windows_.now_ns();
  const int64_t cost_ns = read_at_ns_ - std::exchange(now_ns_, read_at_ns_);
  next_read_ns_ = now_ns_ + std::max(kLeastGapNs, kTimePerReadingTime * cost_ns);
}

SegmentEnergy PhaseMeter::Take(int rank) {
  Advance();
  Read();
  SegmentEnergy part;
  if (!status_.ok()) {
    part.set_unavailable(status_.message());
    return part;
  }
  for (size_t i = 0; i < by_counter_.size(); ++i) {
    CounterEnergy& counter = *part.add_counter();
    counter.set_name(windows_.counters()[i].name);
    counter.set_kind(windows_.counters()[i].kind);
    counter.set_rank(rank);
    counter.set_joules(std::exchange(by_counter_[i], 0));
  }
  for (size_t i = 0; i < kPhases; ++i) {
    if (by_phase_[i] == 0) continue;
    PhaseEnergy& phase = *part.add_phase();
    phase.set_phase(kPhaseNames[i]);
    phase.set_rank(rank);
    phase.set_joules(std::exchange(by_phase_[i], 0));
  }
  return part;
}

}  // namespace verbatim::energy
