#include "pipeline/energy/energy_meter.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "pipeline/energy/gpu.h"
#include "pipeline/energy/offer.pb.h"
#include "pipeline/energy/phase_meter.h"
#include "pipeline/energy/rapl.h"
#include "pipeline/energy/windows.h"

namespace verbatim::energy {
namespace {

// Every rank's message, by rank.
template <typename Message>
std::vector<Message> Gather(Communicator* communicator, Message own) {
  std::vector<Message> all;
  if (communicator == nullptr) {
    all.push_back(std::move(own));
    return all;
  }
  for (const std::string& bytes : communicator->AllGather(own.SerializeAsString())) {
    (void)all.emplace_back().ParseFromString(bytes);
  }
  return all;
}

// Adds the joules of `more` to the item of the same rank and name.
template <typename Item, typename Name>
void AddJoules(const Item& more, Name name, google::protobuf::RepeatedPtrField<Item>& items) {
  for (Item& item : items) {
    if (item.rank() != more.rank() || (item.*name)() != (more.*name)()) continue;
    item.set_joules(item.joules() + more.joules());
    return;
  }
  *items.Add() = more;
}

std::string OfRank(size_t rank, std::string_view text) {
  return absl::StrCat(rank == 0 ? "" : absl::StrCat("rank ", rank, ": "), text);
}

class EnergyMeter final : public Meter, private PhaseObserver {
 public:
  explicit EnergyMeter(MeterOptions options) : options_(std::move(options)) {}

  PhaseObserver* Join(Communicator* communicator) override {
    communicator_ = communicator;
    std::vector<Counter> counters;
    const std::set<std::string> own = Assign(Gather(communicator, Discover(counters)));
    std::erase_if(counters,
                  [&](const Counter& counter) { return !own.contains(counter.identity); });
    if (counters.empty() || terms_.has_unavailable()) return nullptr;
    phases_.emplace(windows_.emplace(std::move(counters), options_.clock));
    return this;
  }

  void Record() override {
    if (segment_ != nullptr) segment_->set_last_step(run_->steps_done());
    if (terms_.has_unavailable()) return;
    SegmentEnergy own = phases_
                            ? phases_->Take(communicator_ == nullptr ? 0 : communicator_->rank())
                            : SegmentEnergy();
    const std::vector<SegmentEnergy> parts =
        Gather(others_measure_ ? communicator_ : nullptr, std::move(own));
    for (size_t rank = 0; segment_ != nullptr && rank < parts.size(); ++rank)
      Add(rank, parts[rank]);
  }

  absl::Status Begin(RunInfo& run) override {
    run_ = &run;
    segment_ = run.add_energy();
    *segment_ = terms_;
    segment_->set_first_step(run.steps_done() + 1);
    segment_->set_last_step(run.steps_done());
    const Budget& budget = options_.budget;
    if (budget.max_watts) segment_->set_max_watts(*budget.max_watts);
    if (segment_->has_max_watts()) segment_->set_eta(budget.eta);
    VERBATIM_RETURN_IF_ERROR(CheckMeasured(budget, run));
    if (budget.any() && run.total_steps() <= run.steps_per_epoch() && options_.warn) {
      options_.warn("a budget is checked between epochs, and this run has only one");
    }
    return options_.power ? StartOptimizer() : absl::OkStatus();
  }

  absl::Status BeforeStep() override {
    if (optimizer_ == nullptr) return absl::OkStatus();
    if (run_->steps_done() % run_->steps_per_epoch() == 0) {
      VERBATIM_RETURN_IF_ERROR(optimizer_->EndEpoch());
    }
    return optimizer_->BeginStep();
  }

  absl::Status CheckBudget(RunInfo& run) override {
    if (!options_.budget.any()) return absl::OkStatus();
    VERBATIM_RETURN_IF_ERROR(CheckMeasured(options_.budget, run));
    // Epochs at trial limits say nothing of those to come.
    if (optimizer_ != nullptr && optimizer_->state() != PowerOptimizer::State::kDone) {
      return absl::OkStatus();
    }
    if (auto stop = StopBeforeNextEpoch(options_.budget, run)) {
      *run.mutable_budget_stop() = *std::move(stop);
    }
    return absl::OkStatus();
  }

 private:
  static bool IsNoStep(Phase phase) {
    return phase == Phase::kValidation || phase == Phase::kCheckpoint;
  }

  void Enter(Phase phase) override {
    if (optimizer_ != nullptr && IsNoStep(phase)) optimizer_->Pause();
    phases_->Enter(phase);
  }

  void Leave(Phase phase) override {
    phases_->Leave(phase);
    if (optimizer_ != nullptr && IsNoStep(phase)) optimizer_->Resume();
  }

  Offer Discover(std::vector<Counter>& counters) {
    Offer offer;
    if (!options_.unavailable.empty()) {
      offer.add_reason(options_.unavailable);
      return offer;
    }
    gpus_ = Gpu::Visible(options_.gpus);
    const auto of_gpus = gpus_.ok() ? GpuCounters(*gpus_) : gpus_.status();
    if (!of_gpus.ok()) gpus_ = of_gpus.status();
    const auto of_processors = RaplCounters(options_.powercap);
    for (const auto* found : {&of_processors, &of_gpus}) {
      if (found->ok()) {
        counters.insert(counters.end(), (*found)->begin(), (*found)->end());
      } else if (!absl::IsNotFound(found->status()) || (!of_gpus.ok() && !of_processors.ok())) {
        offer.add_reason(found->status().message());
      }
    }
    for (const Counter& counter : counters) {
      Offer::Device& device = *offer.add_device();
      device.set_identity(counter.identity);
      device.set_gpu(counter.kind == CounterEnergy::GPU);
      device.set_max_watts(counter.max_watts);
    }
    return offer;
  }

  // Settles the terms, alike on every rank. Returns the identities of this rank's counters.
  std::set<std::string> Assign(const std::vector<Offer>& offers) {
    const size_t own_rank = communicator_ == nullptr ? 0 : communicator_->rank();
    std::set<std::string> taken;
    std::set<std::string> own;
    std::set<std::string> reasons;
    double watts = 0;
    bool watts_known = true;
    for (size_t rank = 0; rank < offers.size(); ++rank) {
      const Offer& offer = offers[rank];
      // A sum that lacks a host is not the run's.
      if (offer.device().empty()) {
        terms_.Clear();
        terms_.set_unavailable(OfRank(rank, absl::StrJoin(offer.reason(), "; ")));
        return {};
      }
      for (const std::string& reason : offer.reason()) {
        if (reasons.insert(reason).second) terms_.add_left_out(OfRank(rank, reason));
      }
      for (const Offer::Device& device : offer.device()) {
        if (!taken.insert(device.identity()).second) continue;
        if (rank == own_rank) own.insert(device.identity());
        others_measure_ |= rank > 0;
        others_have_gpus_ |= rank > 0 && device.gpu();
        watts += device.max_watts();
        watts_known &= !device.gpu() || device.max_watts() > 0;
      }
    }
    if (watts_known && watts > 0) terms_.set_max_watts(watts);
    return own;
  }

  void Add(size_t rank, const SegmentEnergy& part) {
    if (part.has_unavailable() && !segment_->has_unavailable()) {
      segment_->set_unavailable(OfRank(rank, part.unavailable()));
      segment_->clear_counter();
      segment_->clear_phase();
      segment_->clear_epoch_joules();
    }
    if (segment_->has_unavailable()) return;
    const int64_t per_epoch = run_->steps_per_epoch();
    const auto epoch = static_cast<int>(((segment_->last_step() - 1) / per_epoch) -
                                        ((segment_->first_step() - 1) / per_epoch));
    if (epoch == segment_->epoch_joules_size()) segment_->add_epoch_joules(0);
    for (const CounterEnergy& counter : part.counter()) {
      AddJoules(counter, &CounterEnergy::name, *segment_->mutable_counter());
      segment_->set_epoch_joules(epoch, segment_->epoch_joules(epoch) + counter.joules());
    }
    for (const PhaseEnergy& phase : part.phase()) {
      AddJoules(phase, &PhaseEnergy::phase, *segment_->mutable_phase());
    }
  }

  absl::Status StartOptimizer() {
    if (!gpus_.ok() || terms_.has_unavailable()) {
      return BadInput("--power_goal needs NVIDIA GPUs whose energy can be read: ",
                      gpus_.ok() ? terms_.unavailable() : gpus_.status().message());
    }
    if (others_have_gpus_) {
      return BadInput("--power_goal controls only the GPUs that rank 0 sees, and other ranks have ",
                      "more; train on one host, with one CUDA_VISIBLE_DEVICES");
    }
    VERBATIM_ASSIGN_OR_RETURN(auto limits,
                              PowerLimits::Take(*gpus_, options_.guard_program, options_.warn));
    VERBATIM_ASSIGN_OR_RETURN(
        optimizer_,
        PowerOptimizer::Start(*options_.power, run_->steps_per_epoch(), std::move(limits),
                              *windows_, *segment_->mutable_power()));
    return absl::OkStatus();
  }

  const MeterOptions options_;
  Communicator* communicator_ = nullptr;
  absl::StatusOr<std::vector<Gpu>> gpus_;
  SegmentEnergy terms_;  // What the ranks have settled.
  bool others_measure_ = false;
  bool others_have_gpus_ = false;
  // Present if this rank reads counters.
  std::optional<Windows> windows_;
  std::optional<PhaseMeter> phases_;
  // On rank 0.
  const RunInfo* run_ = nullptr;
  SegmentEnergy* segment_ = nullptr;
  std::unique_ptr<PowerOptimizer> optimizer_;
};

}  // namespace

MeterFactory EnergyMeters(MeterOptions options) {
  return [options = std::move(options)] { return std::make_unique<EnergyMeter>(options); };
}

}  // namespace verbatim::energy
