#include "pipeline/run/phase_timer.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <utility>

namespace verbatim {
namespace {

constexpr int64_t kTimePerGaugeTime = 100;

}  // namespace

MemoryGauge::MemoryGauge()
    : status_(open("/proc/self/status", O_RDONLY | O_CLOEXEC)),
      reset_(open("/proc/self/clear_refs", O_WRONLY | O_CLOEXEC)) {}

std::optional<MemoryGauge::Reading> MemoryGauge::ReadAndReset() const {
  std::array<char, 8192> text = {};
  // "5" sets VmHWM to VmRSS: see proc(5).
  if (pread(status_.get(), text.data(), text.size() - 1, 0) <= 0 ||
      write(reset_.get(), "5", 1) != 1) {
    return std::nullopt;
  }
  const auto bytes = [&](const char* label) -> int64_t {
    const char* line = std::strstr(text.data(), label);
    return line == nullptr ? 0 : 1024 * std::strtoll(line + std::strlen(label), nullptr, 10);
  };
  const Reading reading = {bytes("\nVmRSS:"), bytes("\nVmHWM:")};
  if (reading.bytes == 0 || reading.peak_bytes == 0) return std::nullopt;
  return reading;
}

int64_t MonotonicNanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

PhaseTimer::PhaseTimer(bool detailed, int64_t (*clock)()) : clock_(clock), origin_ns_(clock()) {
  if (detailed) gauge_.emplace();
}

void PhaseTimer::Enter(Phase phase) {
  if (listener_ != nullptr) listener_->Enter(phase);
  Total& total = totals_[static_cast<size_t>(phase)];
  Call call = {.phase = phase, .start_ns = clock_()};
  // Each phase has an allowance of its own, so that frequent ones cannot starve rare ones.
  if (gauge_ &&
      total.gauge_ns * kTimePerGaugeTime * int64_t{kPhases} <= call.start_ns - origin_ns_) {
    const int64_t before = call.start_ns;
    call = ReadMemory();
    call.phase = phase;
    call.start_ns = clock_();
    total.gauge_ns += call.start_ns - before;
  }
  open_.push_back(call);
}

void PhaseTimer::Leave(Phase phase) {
  Total& total = totals_[static_cast<size_t>(phase)];
  const int64_t end_ns = clock_();
  if (open_.back().start_bytes != 0) {
    ReadMemory();
    total.gauge_ns += clock_() - end_ns;
  }
  Call call = open_.back();
  open_.pop_back();
  call.duration_ns = end_ns - call.start_ns;
  if (!open_.empty()) open_.back().nested_ns += call.duration_ns;
  ++total.calls;
  total.own_ns += call.duration_ns - call.nested_ns;
  total.peak_bytes = std::max(total.peak_bytes, call.peak_bytes);
  total.rise_bytes = std::max(total.rise_bytes, call.peak_bytes - call.start_bytes);
  total.device_peak_bytes = std::max(total.device_peak_bytes, call.device.peak_bytes);
  total.device_rise_bytes =
      std::max(total.device_rise_bytes, call.device.peak_bytes - call.device.bytes);
  if (gauge_) Keep(call);
  if (listener_ != nullptr) listener_->Leave(phase);
}

PhaseTimer::Call PhaseTimer::ReadMemory() {
  const MemoryGauge::Reading reading = gauge_->ReadAndReset().value_or(MemoryGauge::Reading());
  const MemoryGauge::Reading device = device_gauge_ ? device_gauge_() : MemoryGauge::Reading();
  for (Call& call : open_) {
    if (call.start_bytes == 0) continue;
    call.peak_bytes = std::max(call.peak_bytes, reading.peak_bytes);
    call.device.peak_bytes = std::max(call.device.peak_bytes, device.peak_bytes);
  }
  return {.start_bytes = reading.bytes,
          .peak_bytes = reading.bytes,
          .device = {device.bytes, device.bytes}};
}

void PhaseTimer::Keep(const Call& call) {
  if (first_.size() < kEventsOfEachKind) {
    first_.push_back(call);
    return;
  }
  if (longest_.size() == kEventsOfEachKind) {
    if (call.duration_ns <= longest_.front().duration_ns) return;
    std::ranges::pop_heap(longest_, std::greater(), &Call::duration_ns);
    longest_.pop_back();
  }
  longest_.push_back(call);
  std::ranges::push_heap(longest_, std::greater(), &Call::duration_ns);
}

RankProfile PhaseTimer::Profile(int rank) const {
  RankProfile profile;
  for (size_t i = 0; i < kPhases; ++i) {
    if (totals_[i].calls == 0) continue;
    PhaseTotal& total = *profile.add_total();
    total.set_phase(kPhaseNames[i]);
    total.set_rank(rank);
    total.set_calls(totals_[i].calls);
    total.set_seconds(static_cast<double>(totals_[i].own_ns) / 1e9);
    if (totals_[i].peak_bytes == 0) continue;
    total.set_peak_bytes(totals_[i].peak_bytes);
    total.set_rise_bytes(totals_[i].rise_bytes);
    if (!device_gauge_) continue;
    total.set_device_peak_bytes(totals_[i].device_peak_bytes);
    total.set_device_rise_bytes(totals_[i].device_rise_bytes);
  }

  std::vector<Call> calls = first_;
  calls.insert(calls.end(), longest_.begin(), longest_.end());
  // A call comes before those nested in it.
  std::ranges::sort(calls, {},
                    [](const Call& call) { return std::pair(call.start_ns, -call.duration_ns); });
  for (const Call& call : calls) {
    PhaseEvent& event = *profile.add_event();
    event.set_phase(kPhaseNames[static_cast<size_t>(call.phase)]);
    event.set_start_ns(call.start_ns - origin_ns_);
    event.set_duration_ns(call.duration_ns);
    if (call.start_bytes == 0) continue;
    event.set_peak_bytes(call.peak_bytes);
    event.set_rise_bytes(call.peak_bytes - call.start_bytes);
    if (device_gauge_) event.set_device_peak_bytes(call.device.peak_bytes);
  }
  return profile;
}

void AddTotals(const google::protobuf::RepeatedPtrField<PhaseTotal>& more,
               google::protobuf::RepeatedPtrField<PhaseTotal>& totals) {
  for (const PhaseTotal& added : more) {
    const auto total = std::find_if(totals.begin(), totals.end(), [&](const PhaseTotal& other) {
      return other.rank() == added.rank() && other.phase() == added.phase();
    });
    if (total == totals.end()) {
      *totals.Add() = added;
      continue;
    }
    total->set_calls(total->calls() + added.calls());
    total->set_seconds(total->seconds() + added.seconds());
    if (!added.has_peak_bytes()) continue;
    total->set_peak_bytes(std::max(total->peak_bytes(), added.peak_bytes()));
    total->set_rise_bytes(std::max(total->rise_bytes(), added.rise_bytes()));
    if (!added.has_device_peak_bytes()) continue;
    total->set_device_peak_bytes(std::max(total->device_peak_bytes(), added.device_peak_bytes()));
    total->set_device_rise_bytes(std::max(total->device_rise_bytes(), added.device_rise_bytes()));
  }
}

}  // namespace verbatim
