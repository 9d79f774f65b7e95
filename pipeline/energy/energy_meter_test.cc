// The meter, the power-limit optimiser and budgets, driven as the runner drives them.

#include "pipeline/energy/energy_meter.h"

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/io/test_support.h"
#include "base/status.h"
#include "pipeline/energy/fake_machine.h"
#include "pipeline/energy/power_profile.h"
#include "pipeline/energy/totals.h"

namespace verbatim::energy {
namespace {

using Code = absl::StatusCode;
using Kind = PowerGoal::Kind;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Optional;

constexpr int kOriginal = FakeMachine::kOriginalWatts;

std::atomic<int64_t> now_ns;

// What a step costs at each limit. Each goal has another best.
struct StepCost {
  double seconds;
  int joules;
};
const std::map<int, StepCost> kCosts = {{200, {1, 200}},      {180, {1, 180}},
                                        {175, {1.0625, 180}}, {150, {1.125, 160}},
                                        {125, {1.5, 150}},    {100, {2, 170}}};

class MeterTest : public testing::Test {
 protected:
  MeterTest() {
    options_.powercap = machine_.powercap();
    options_.gpus.library = FakeMachine::Library();
    options_.clock = [] { return now_ns.load(); };
    options_.warn = [this](std::string_view message) { warnings_ += message; };
    machine_.AddGpu();
    Spend({0, 0});
    run_.set_steps_per_epoch(100);
    run_.set_total_steps(1000);
  }

  PowerOptions& Optimize(Kind kind, int warmup, int measure) {
    PowerOptions& power = options_.power.emplace();
    power.goal.kind = kind;
    power.warmup = warmup;
    power.measure = measure;
    return power;
  }

  void Spend(StepCost cost) {
    now_ns += static_cast<int64_t>(cost.seconds * 1e9);
    joules_ += cost.joules;
    machine_.SetGpu(0, "energy", 1000 * joules_);
    if (with_cpu_) machine_.SetZone("0", "energy_uj", 100'000 * joules_);
  }

  void AddCpu() {
    machine_.AddZone("0", "package-0");
    with_cpu_ = true;
    Spend({0, 0});
  }

  absl::Status BeginSegment() {
    meter_.reset();
    run_.clear_budget_stop();
    meter_ = EnergyMeters(options_)();
    phases_ = meter_->Join(nullptr);
    return meter_->Begin(run_);
  }

  // Stops early on a budget. `limits_` gets the limit of each step.
  absl::Status Steps(int count) {
    const auto ends_epoch = [&] { return run_.steps_done() % run_.steps_per_epoch() == 0; };
    for (int i = 0; i < count; ++i) {
      if (run_.steps_done() > 0 && ends_epoch())
        VERBATIM_RETURN_IF_ERROR(meter_->CheckBudget(run_));
      if (run_.has_budget_stop()) break;
      VERBATIM_RETURN_IF_ERROR(meter_->BeforeStep());
      if (ends_epoch()) run_.mutable_timing()->add_epoch_seconds(0);
      limits_.push_back(machine_.Limits().back());
      Take(Phase::kForwardBackward, kCosts.at(limits_.back()));
      run_.set_steps_done(run_.steps_done() + 1);
      if (validate_every_ > 0 && run_.steps_done() % validate_every_ == 0) {
        Take(Phase::kValidation, {10, 1000});
      }
      if (ends_epoch()) meter_->Record();
    }
    meter_->Record();
    return absl::OkStatus();
  }

  void Take(Phase phase, StepCost cost) {
    const PhaseScope scope(phases_, phase);
    Spend(cost);
    Timing& timing = *run_.mutable_timing();
    *timing.mutable_epoch_seconds()->rbegin() += cost.seconds;
    timing.set_total_seconds(timing.total_seconds() + cost.seconds);
  }

  const PowerChoice& Choice() const { return run_.energy().rbegin()->power(); }

  std::string Profile() const {
    const std::string line =
        PowerProfileText(std::vector(Choice().measurement().begin(), Choice().measurement().end()));
    return line.substr(0, line.size() - 1);
  }

  // Trains from the start on epochs of 2 steps, and says what stopped it and when.
  std::string StopOn(const Budget& budget) {
    run_.clear_energy();
    run_.clear_timing();
    run_.set_steps_done(0);
    run_.set_steps_per_epoch(2);
    options_.budget = budget;
    Must(BeginSegment());
    Must(Steps(static_cast<int>(run_.total_steps())));
    return absl::StrCat(run_.budget_stop().budget(), " ", run_.steps_done());
  }

  FakeMachine machine_;
  MeterOptions options_;
  RunInfo run_;
  std::string warnings_;
  std::vector<int> limits_;
  int validate_every_ = 0;
  bool with_cpu_ = false;
  int64_t joules_ = 0;
  PhaseObserver* phases_ = nullptr;
  std::unique_ptr<Meter> meter_;
};

TEST_F(MeterTest, SegmentsAddUpWithinAnEpochAndWhatLiesBetweenThemDoesNotCount) {
  run_.set_steps_per_epoch(4);
  AddCpu();
  Must(BeginSegment());
  Must(Steps(6));
  Spend({500, 9000});
  Must(BeginSegment());
  Must(Steps(3));
  const Totals totals = TotalsOf(run_);
  EXPECT_THAT(totals.joules(), Optional(9 * 198));
  EXPECT_EQ(totals.by_kind.at(CounterEnergy::CPU), 9 * 18);
  ASSERT_EQ(totals.counters.size(), 2);
  EXPECT_EQ(totals.counters[1].steps, 9);
  EXPECT_THAT(EpochJoules(run_, 2), Optional(4 * 198));
  EXPECT_THAT(EpochJoules(run_, 3), Optional(198));
  // Of the GPU alone.
  EXPECT_THAT(ZeusCostOf(run_), Optional((0.5 * 9 * 180) + (0.5 * 200 * 9)));
  EXPECT_THAT(machine_.Limits(), ElementsAre(kOriginal));
}

TEST_F(MeterTest, ALegWithoutCountersHearsOfNoPhaseAndLeavesTheRunWithoutATotal) {
  run_.set_steps_per_epoch(4);
  Must(BeginSegment());
  Must(Steps(6));
  options_.gpus.visible = "";
  Must(BeginSegment());
  EXPECT_EQ(phases_, nullptr);
  Must(Steps(2));
  const Totals totals = TotalsOf(run_);
  EXPECT_EQ(totals.joules(), std::nullopt);
  EXPECT_THAT(totals.WhyUnavailable(), HasSubstr("2 of 8 steps were not measured (no RAPL"));
  EXPECT_EQ(totals.measured_joules, 6 * 180);
  EXPECT_THAT(EpochJoules(run_, 1), Optional(4 * 180));
  EXPECT_EQ(EpochJoules(run_, 2), std::nullopt);
  options_.gpus.visible.reset();
  options_.budget.joules = 1e9;
  EXPECT_THAT(BeginSegment(),
              IsError(Code::kInvalidArgument, "--max_energy needs the energy of the whole"));
}

TEST_F(MeterTest, ACounterThatStandsStillOrFailsGivesNoNumber) {
  Must(BeginSegment());
  run_.set_steps_done(1);
  meter_->Record();
  EXPECT_EQ(TotalsOf(run_).WhyUnavailable(), "the counters did not advance");
  run_.mutable_timing()->add_epoch_seconds(0);
  Must(Steps(1));
  EXPECT_THAT(TotalsOf(run_).joules(), Optional(180));
  machine_.SetGpu(0, "energy", "lost");
  meter_->Record();
  Must(Steps(1));
  EXPECT_EQ(TotalsOf(run_).WhyUnavailable(), "cannot read the energy of gpu0: GPU is lost");
}

TEST_F(MeterTest, ADeviceThatCannotBeReadIsNamedBesideTheTotal) {
  machine_.AddZone("0", "package-0");
  machine_.SetZone("0", "energy_uj", "");
  Must(BeginSegment());
  EXPECT_THAT(run_.energy(0).left_out(), ElementsAre(HasSubstr("energy_uj holds no number")));
}

TEST_F(MeterTest, WaitsWarmsUpMeasuresEachLimitAndKeepsTheBest) {
  AddCpu();
  PowerOptions& power = Optimize(Kind::kEnergy, 1, 2);
  power.wait = 2;
  power.limits = {125, 175, 100};
  power.profile_path = NewTestDirectory() + "/profile.json";
  Must(BeginSegment());
  Must(Steps(11));
  EXPECT_FALSE(Choice().has_watts());
  Must(Steps(2));
  EXPECT_THAT(limits_,
              ElementsAre(175, 175, 175, 175, 175, 125, 125, 125, 100, 100, 100, 125, 125));
  EXPECT_EQ(Choice().watts(), 125);
  EXPECT_EQ(Slurp(power.profile_path),
            R"({"measurements": [{"power_limit": 175, "energy": 360.0, "time": 2.125}, )"
            R"({"power_limit": 125, "energy": 300.0, "time": 3.0}, )"
            R"({"power_limit": 100, "energy": 340.0, "time": 4.0}]})"
            "\n");
  // The end of an epoch changes nothing now.
  const std::vector<int> so_far = machine_.Limits();
  Must(Steps(100));
  EXPECT_EQ(machine_.Limits(), so_far);
  meter_.reset();
  EXPECT_EQ(machine_.Limits().back(), kOriginal);
}

TEST_F(MeterTest, EachGoalHasItsLimit) {
  const auto choice = [&](PowerGoal goal) {
    Optimize(goal.kind, 0, 1).goal = goal;
    Must(BeginSegment());
    Must(Steps(7));
    EXPECT_EQ(Choice().measurement_size(), 5);
    EXPECT_EQ(limits_.back(), Choice().watts());
    return Choice().watts();
  };
  EXPECT_EQ(choice({Kind::kEnergy}), 125);
  EXPECT_EQ(choice({Kind::kTime}), 200);
  // With the price of time in milliwatts, this would be the fastest.
  EXPECT_EQ(choice({Kind::kCost, 0.5}), 150);
  EXPECT_EQ(choice({Kind::kCost, 1}), 125);
  EXPECT_EQ(choice({Kind::kCost, 0}), 200);
  EXPECT_EQ(choice({.kind = Kind::kSlowdown, .max_slowdown = 1.1}), 175);
  EXPECT_EQ(choice({.kind = Kind::kSlowdown, .max_slowdown = 1.5}), 125);
  EXPECT_EQ(choice({.kind = Kind::kSlowdown, .max_slowdown = 1}), 200);
}

TEST(ChooseLimit, TakesTheFirstOfEqualsAndPricesTimeForEveryGpu) {
  const auto profile = Must(ParsePowerProfile(R"({"measurements": [
      {"power_limit": 100, "energy": 500, "time": 2}, {"power_limit": 200, "energy": 800, "time": 1},
      {"power_limit": 150, "energy": 500, "time": 2}]})"));
  EXPECT_EQ(ChooseLimit({Kind::kEnergy}, profile, 1), 100);
  EXPECT_EQ(ChooseLimit({Kind::kCost}, profile, 1), 100);
  EXPECT_EQ(ChooseLimit({Kind::kCost}, profile, 2), 200);
  EXPECT_EQ(ChooseLimit({Kind::kSlowdown}, profile, 1), 200);
}

TEST_F(MeterTest, AnEpochsEndStartsALimitOverFromAnyState) {
  // Waiting outlasts the first epoch. The second ends while 150 W is measured, and the third as
  // 100 W warms up.
  run_.set_steps_per_epoch(6);
  PowerOptions& power = Optimize(Kind::kTime, 2, 2);
  power.wait = 9;
  power.limits = {150, 100};
  Must(BeginSegment());
  Must(Steps(17));
  EXPECT_THAT(machine_.Limits(), ElementsAre(kOriginal, 150, 150, 150, 150, 100));
  EXPECT_EQ(Choice().measurement_size(), 1);
  Must(Steps(5));
  EXPECT_THAT(machine_.Limits(), ElementsAre(kOriginal, 150, 150, 150, 150, 100, 150, 100));
  EXPECT_FALSE(Choice().has_watts());
  Must(Steps(1));
  EXPECT_EQ(Choice().watts(), 150);
  EXPECT_EQ(Profile(), R"({"measurements": [{"power_limit": 150, "energy": 320.0, "time": 2.25}, )"
                       R"({"power_limit": 100, "energy": 340.0, "time": 4.0}]})");
}

TEST_F(MeterTest, AValidationWithinAWindowDoesNotCountAgainstTheLimit) {
  validate_every_ = 2;
  Optimize(Kind::kEnergy, 0, 5).limits = {200, 100};
  Must(BeginSegment());
  Must(Steps(12));
  EXPECT_EQ(Profile(), R"({"measurements": [{"power_limit": 200, "energy": 1000.0, "time": 5.0}, )"
                       R"({"power_limit": 100, "energy": 850.0, "time": 10.0}]})");
}

TEST_F(MeterTest, NoCandidateLiesOutsideTheRange) {
  machine_.SetGpu(0, "lowest", 100'500);
  Optimize(Kind::kEnergy, 0, 1).interval = 50;
  Must(BeginSegment());
  Must(Steps(4));
  EXPECT_THAT(limits_, ElementsAre(200, 200, 150, 150));
  options_.power->limits = {200, 100};
  EXPECT_THAT(BeginSegment(),
              IsError(Code::kInvalidArgument, "has 100 W, but these GPUs take 101 to 200 W"));
}

TEST_F(MeterTest, AnEpochTooShortForOneLimitIsRefusedAndOneStepMoreSuffices) {
  Optimize(Kind::kEnergy, 1, 2);
  run_.set_steps_per_epoch(3);
  EXPECT_THAT(BeginSegment(), IsError(Code::kInvalidArgument, "within an epoch of 3 steps"));
  EXPECT_THAT(machine_.Limits(), ElementsAre(kOriginal));
  run_.set_steps_per_epoch(4);
  Must(BeginSegment());
  Must(Steps(24));
  EXPECT_EQ(Choice().watts(), 125);
}

TEST_F(MeterTest, AStoredProfileOrASingleLimitSkipsTheMeasuring) {
  run_.set_steps_per_epoch(1);
  PowerOptions& power = Optimize(Kind::kEnergy, 10, 40);
  power.limits = {175};
  Must(BeginSegment());
  EXPECT_EQ(Choice().watts(), 175);
  power.limits = {};
  power.profile = Must(ParsePowerProfile(R"({"measurements": [
      {"power_limit": 200, "energy": 9, "time": 1}, {"power_limit": 100, "energy": 8, "time": 2}]})"));
  Must(BeginSegment());
  Must(Steps(2));
  EXPECT_THAT(machine_.Limits(), ElementsAre(kOriginal, 175, kOriginal, 100));
  power.limits = {200};
  Must(BeginSegment());
  EXPECT_EQ(Choice().watts(), 200);
  power.limits = {200, 150};
  EXPECT_THAT(BeginSegment(), IsError(Code::kInvalidArgument, "no measurement at 150 W"));
}

TEST_F(MeterTest, AWindowShorterThanTheCountersRefreshIsAnError) {
  Optimize(Kind::kEnergy, 0, 1).wait = 0;
  Must(BeginSegment());
  Must(meter_->BeforeStep());
  run_.set_steps_done(1);
  EXPECT_THAT(meter_->BeforeStep(), IsError(Code::kInvalidArgument, "raise --power_measure"));
}

TEST_F(MeterTest, ADeniedLimitIsAnErrorAndEachGpuGetsItsOwnBack) {
  machine_.AddGpu();
  machine_.SetGpu(1, "limits", 120'000);
  Optimize(Kind::kCost, 1, 1);
  Must(BeginSegment());
  meter_.reset();
  EXPECT_THAT(machine_.Limits(1), ElementsAre(120, 200, 120));

  machine_.SetGpu(1, "denied", "");
  EXPECT_THAT(BeginSegment(), IsError(Code::kPermissionDenied,
                                      "limit of gpu1: Insufficient Permissions; it takes root"));
  EXPECT_THAT(machine_.Limits(0), ElementsAre(kOriginal, 200, kOriginal, 200, kOriginal));
  EXPECT_EQ(warnings_, "");
  machine_.SetGpu(1, "highest", 300'000);
  EXPECT_THAT(BeginSegment(), IsError(Code::kInvalidArgument, "another range"));
}

TEST_F(MeterTest, ALimitThatCannotBePutBackIsToldWithTheRemedy) {
  Optimize(Kind::kCost, 1, 1);
  Must(BeginSegment());
  machine_.SetGpu(0, "denied", "");
  EXPECT_THAT(Steps(2), IsError(Code::kPermissionDenied, "gpu0"));
  meter_.reset();
  EXPECT_THAT(warnings_, HasSubstr("nvidia-smi -i GPU-0abc -pl 180"));
}

TEST_F(MeterTest, AGpuHasOneController) {
  Optimize(Kind::kCost, 1, 1);
  Must(BeginSegment());
  RunInfo other_run = run_;
  const std::unique_ptr<Meter> other = EnergyMeters(options_)();
  other->Join(nullptr);
  EXPECT_THAT(other->Begin(other_run), IsError(Code::kFailedPrecondition, "another run controls"));
}

TEST_F(MeterTest, ABudgetStopsBeforeTheEpochThatWouldUseItUp) {
  // An epoch takes 2 s and 396 J, of which the GPU's 360 J cost 380 J.
  AddCpu();
  run_.set_total_steps(9);
  const auto with = [](std::optional<double> Budget::* field, double value, Budget budget = {}) {
    budget.*field = value;
    return budget;
  };
  EXPECT_EQ(StopOn(with(&Budget::seconds, 0.1)), "time 2");
  EXPECT_EQ(StopOn(with(&Budget::seconds, 6)), "time 4");
  EXPECT_EQ(StopOn(with(&Budget::seconds, 6.1)), "time 6");
  EXPECT_EQ(run_.budget_stop().expected(), 8);
  // The last epoch is half as long.
  EXPECT_EQ(StopOn(with(&Budget::seconds, 9.1)), " 9");
  EXPECT_EQ(StopOn(with(&Budget::joules, (3 * 396) - 1)), "energy 4");
  EXPECT_EQ(StopOn(with(&Budget::joules, (3 * 396) + 1)), "energy 6");
  EXPECT_EQ(StopOn(with(&Budget::cost, (3 * 380) - 1)), "cost 4");
  EXPECT_EQ(StopOn(with(&Budget::cost, (3 * 380) + 1)), "cost 6");
  EXPECT_EQ(StopOn(with(&Budget::max_watts, 400, with(&Budget::cost, (3 * 380) + 1))), "cost 2");

  options_.gpus.visible = "";
  options_.budget = with(&Budget::cost, 1);
  EXPECT_THAT(BeginSegment(), IsError(Code::kInvalidArgument, "give --max_power"));
}

TEST_F(MeterTest, ABudgetExpectsValidationsAndWaitsForTheProfile) {
  // The epochs take 2, 12, 2 and 12 s.
  validate_every_ = 4;
  run_.mutable_spec()->mutable_validation()->set_every_epochs(2);
  Budget budget;
  budget.seconds = 27;
  EXPECT_EQ(StopOn(budget), "time 6");

  Optimize(Kind::kTime, 0, 1).limits = {200, 100};
  budget.seconds = 0.1;
  EXPECT_EQ(StopOn(budget), "time 6");
  EXPECT_EQ(Choice().watts(), 200);
}

TEST(PowerProfile, ReadsFilesAsEditorsSaveThemAndNamesWhatIsWrong) {
  const std::string json =
      R"({"measurements": [{"power_limit": 250, "energy": 1.5, "time": 2.0}]})";
  std::string utf16 = "\xFF\xFE";
  for (const char byte : json) utf16 += {byte, '\0'};
  for (const std::string& text : {json, "\xEF\xBB\xBF" + json + "\r\n", utf16}) {
    EXPECT_EQ(PowerProfileText(Must(ParsePowerProfile(text))), json + "\n");
  }
  const auto refusal = [](const std::string& second) {
    return std::string(
        ParsePowerProfile(R"({"measurements": [{"power_limit": 9, "energy": 1.0, "time": 1.0}, )" +
                          second + "]}")
            .status()
            .message());
  };
  EXPECT_THAT(refusal(R"({"power_limit": 250000, "energy": 1.0, "time": 1.0})"),
              HasSubstr("not milliwatts"));
  EXPECT_THAT(refusal(R"({"power_limit": 8, "energy": 0.0, "time": 1.0})"),
              HasSubstr("measurement 2: \"energy\""));
  EXPECT_THAT(refusal(R"({"power_limit": 9, "energy": 1.0, "time": 1.0})"), HasSubstr("twice"));
  EXPECT_THAT(refusal("{"), HasSubstr("no JSON object: near 1:"));
  EXPECT_THAT(ParsePowerProfile("{}").status().message(), HasSubstr("\"measurements\""));
}

}  // namespace
}  // namespace verbatim::energy
