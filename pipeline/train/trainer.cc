#include "pipeline/train/trainer.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "absl/log/absl_check.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "models/learner.h"
#include "numerics/isa/routines.h"
#include "numerics/parallel.h"
#include "pipeline/train/metrics_csv.h"
#include "pipeline/train/state.h"
#include "pipeline/train/update_rule.h"

namespace verbatim {
namespace {

void AddTo(Gradient& sum, const Gradient& other) {
  sum.loss_sum += other.loss_sum;
  sum.terms += other.terms;
  for (size_t i = 0; i < sum.by_parameter.size(); ++i) {
    const std::span<float> values = sum.by_parameter[i];
    numerics::ParallelRanges(std::ssize(values), 1, [&](int64_t begin, int64_t end) {
      numerics::ActiveRoutines().add(end - begin, &values[begin], &other.by_parameter[i][begin],
                                     &values[begin]);
    });
  }
}

absl::Status CheckFinite(int64_t step, std::string_view what, double value) {
  if (std::isfinite(value)) return absl::OkStatus();
  return absl::OutOfRangeError(
      absl::StrCat("step ", step, ": the ", what, " is ", std::isnan(value) ? "NaN" : "infinite",
                   "; try a lower optimizer.learning_rate or set optimizer.clip_norm"));
}

// A run must not find out only at its end that its target names no metric.
absl::Status CheckTarget(const Experiment& spec, const Learner& learner) {
  std::vector<std::string> names;
  for (const auto& [name, value] : learner.Summarize(Tally())) names.push_back(name);
  if (!spec.has_target() || std::ranges::count(names, spec.target().metric()) > 0) {
    return absl::OkStatus();
  }
  return BadInput("target.metric must be one of this model's: ", absl::StrJoin(names, ", "));
}

class Loop final : public Trainer {
 public:
  Loop(const Experiment& spec, const Dataset& dataset, Plan plan, Learner learner)
      : seed_(spec.seed()),
        shards_(spec.training().shards()),
        dataset_(dataset),
        plan_(std::move(plan)),
        learner_(std::move(learner)),
        rule_(spec.optimizer(), learner_.parameters()) {
    for (const Parameter& weight : learner_.parameters()) {
      variables_.push_back({"model/" + weight.name, weight.shape, weight.values});
    }
    for (const Parameter& slot : rule_.state()) {
      variables_.push_back({"optimizer/" + slot.name, slot.shape, slot.values});
    }
  }

  const Plan& plan() const override { return plan_; }
  const Curve& curve() const override { return curve_; }

  int64_t parameter_count() const override {
    int64_t count = 0;
    for (const Parameter& parameter : learner_.parameters()) count += std::ssize(parameter.values);
    return count;
  }

  absl::Status Step(const std::function<void()>& updated) override {
    ABSL_CHECK(!finished());
    numerics::ResetFloatingPoint();
    StepRecord record;
    const int64_t step = steps_done() + 1;
    record.set_number(step);
    VERBATIM_RETURN_IF_ERROR(Update(record));
    if (updated) updated();
    const bool validates = plan_.ValidatesAfter(step);
    if (validates) VERBATIM_RETURN_IF_ERROR(Validate(record));
    StepRecord& added = *curve_.add_step() = std::move(record);
    if (validates || std::has_single_bit(static_cast<uint64_t>(step))) {
      added.set_state(StateDigest());
    }
    return absl::OkStatus();
  }

  Arrays State() const override {
    Arrays state = ViewsOf(variables_);
    state.emplace("step", Array::Of<int64_t>({steps_done()}, {}));
    return state;
  }

  std::string StateDigest() const override { return DigestOfArrays(State()); }

  absl::Status Restore(const Arrays& state, Curve curve) override {
    Arrays arrays = state;
    const auto step = arrays.extract("step");
    const int64_t steps = curve.step_size();
    if (step.empty() || !std::ranges::equal(step.mapped().values<int64_t>(), std::array{steps}) ||
        steps > plan_.total_steps()) {
      return BadInput("the checkpoint's step does not fit its curve or the spec");
    }
    for (int i = 0; i < curve.step_size(); ++i) {
      const StepRecord& record = curve.step(i);
      if (record.number() != i + 1 || record.validation().empty() == plan_.ValidatesAfter(i + 1)) {
        return BadInput("step ", i + 1, " of the checkpoint's curve does not fit the spec");
      }
    }
    VERBATIM_RETURN_IF_ERROR(Assign(arrays, variables_));
    curve_ = std::move(curve);
    return absl::OkStatus();
  }

  Arrays Weights() const override { return ViewsOf(learner_.parameters()); }

  std::string MetricsCsv() const override { return FormatMetricsCsv(plan_, curve_); }

 private:
  // The fixed tree over shards: a range splits at the largest power of two below its size. Every
  // subtree is an aligned range, so it can be summed wherever its shards are computed.
  absl::StatusOr<Gradient> SumShards(int64_t step, uint64_t first, uint64_t count) {
    if (count == 1) {
      const auto examples = plan_.TrainingExamples(step, static_cast<int64_t>(first));
      return learner_.Differentiate(dataset_.Batch(Split::kTrain, examples),
                                    {.seed = seed_,
                                     .purpose = numerics::Purpose::kTraining,
                                     .step = static_cast<uint64_t>(step),
                                     .item = first});
    }
    const uint64_t left = std::bit_floor(count - 1);
    VERBATIM_ASSIGN_OR_RETURN(Gradient sum, SumShards(step, first, left));
    VERBATIM_ASSIGN_OR_RETURN(const Gradient right, SumShards(step, first + left, count - left));
    AddTo(sum, right);
    return sum;
  }

  absl::Status Update(StepRecord& record) {
    const int64_t step = record.number();
    VERBATIM_ASSIGN_OR_RETURN(const Gradient gradient, SumShards(step, 0, shards_));
    const double norm = Norm(gradient);
    record.set_loss(static_cast<float>(gradient.loss_sum / static_cast<double>(gradient.terms)));
    record.set_grad_norm(static_cast<float>(norm));
    VERBATIM_RETURN_IF_ERROR(CheckFinite(step, "training loss", record.loss()));
    VERBATIM_RETURN_IF_ERROR(CheckFinite(step, "gradient's norm", record.grad_norm()));
    rule_.Apply(gradient, norm, step, plan_.LearningRate(step));
    return absl::OkStatus();
  }

  absl::Status Validate(StepRecord& record) {
    const std::vector<int64_t> examples = plan_.ValidationExamples(record.number());
    const size_t batch_size = plan_.shard_size();
    Tally tally;
    for (size_t first = 0; first < examples.size(); first += batch_size) {
      const auto batch =
          std::span(examples).subspan(first, std::min(batch_size, examples.size() - first));
      // No step in the address: every validation draws the same numbers.
      VERBATIM_RETURN_IF_ERROR(learner_.Evaluate(
          dataset_.Batch(Split::kValidation, batch),
          {.seed = seed_, .purpose = numerics::Purpose::kValidation, .item = first}, tally));
    }
    for (const auto& [name, value] : learner_.Summarize(tally)) {
      VERBATIM_RETURN_IF_ERROR(CheckFinite(record.number(), "validation " + name, value));
      Metric& metric = *record.add_validation();
      metric.set_name(name);
      metric.set_value(value);
    }
    return absl::OkStatus();
  }

  uint64_t seed_;
  uint64_t shards_;
  const Dataset& dataset_;
  Plan plan_;
  Learner learner_;
  UpdateRule rule_;
  std::vector<Parameter> variables_;  // All of the state but the step.
  Curve curve_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Trainer>> Trainer::Create(const Experiment& spec,
                                                         const Dataset& dataset,
                                                         const TrainerOptions& /*options*/) {
  VERBATIM_ASSIGN_OR_RETURN(Plan plan, Plan::Create(spec, dataset));
  // The weights, the optimiser's slots, and a gradient for each level of the tree over shards.
  const int copies =
      1 + UpdateRule::kSlots + std::bit_width(static_cast<unsigned>(spec.training().shards()));
  VERBATIM_ASSIGN_OR_RETURN(Learner learner,
                            Learner::Create(spec.model(), dataset.shape(), spec.seed(), copies));
  VERBATIM_RETURN_IF_ERROR(CheckTarget(spec, learner));
  return std::make_unique<Loop>(spec, dataset, std::move(plan), std::move(learner));
}

}  // namespace verbatim
