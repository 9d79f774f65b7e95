#include "pipeline/train/example_balancer.h"

#include <algorithm>
#include <numeric>

#include "base/status.h"
#include "numerics/reduce.h"
#include "numerics/routines.h"
#include "pipeline/train/model_state.h"

namespace verbatim {
namespace {

using numerics::ActiveRoutines;

constexpr int64_t kFree = -1;

int64_t SumRows(Training::Ordering ordering, int64_t shards) {
  return ordering == Training::CD_GRAB ? 1 : shards;
}

int64_t MeanRows(Training::Ordering ordering, int64_t shards) {
  return ordering == Training::GRAB ? shards : 0;
}

// Calls `visit(name, values)` for each array of a balancer's state.
template <typename Visit, typename Whole, typename Real>
void VisitState(Visit visit, Whole& current, Whole& next, Whole& in_front, Real& sums,
                Real& last_means, Real& means) {
  visit("order/current", current);
  visit("order/next", next);
  visit("order/in_front", in_front);
  visit("order/sums", sums);
  if (means.empty()) return;
  visit("order/last_means", last_means);
  visit("order/means", means);
}

// Whether each of the examples from `first` on comes exactly once.
bool IsPermutation(std::vector<int64_t> examples, int64_t first) {
  std::ranges::sort(examples);
  return std::ranges::all_of(examples, [&](int64_t example) { return example == first++; });
}

}  // namespace

bool ExampleBalancer::Serves(Training::Ordering ordering) {
  return ordering != Training::RESHUFFLE && ordering != Training::D_RR;
}

double ExampleBalancer::Floats(Training::Ordering ordering, const Sizes& sizes) {
  const int64_t rows = 1 + SumRows(ordering, sizes.shards) +
                       (2 * MeanRows(ordering, sizes.shards)) + (sizes.shards * sizes.in_step);
  return static_cast<double>(rows) * static_cast<double>(sizes.gradient);
}

ExampleBalancer::ExampleBalancer(Training::Ordering ordering, const Sizes& sizes)
    : ordering_(ordering),
      sizes_(sizes),
      current_(sizes.shards * sizes.examples),
      next_(current_.size(), kFree),
      in_front_(sizes.shards),
      sums_(SumRows(ordering, sizes.shards) * sizes.gradient),
      last_means_(MeanRows(ordering, sizes.shards) * sizes.gradient),
      means_(last_means_.size()),
      difference_(sizes.gradient) {
  std::iota(current_.begin(), current_.end(), 0);
}

std::vector<int64_t> ExampleBalancer::Examples(int64_t step, int64_t shard) const {
  const auto first = current_.begin() + (shard * sizes_.examples) + PositionOf(step);
  return {first, first + sizes_.in_step};
}

std::span<float> ExampleBalancer::Row(std::vector<float>& rows, int64_t shard) const {
  return std::span(rows).subspan(shard * sizes_.gradient, sizes_.gradient);
}

bool ExampleBalancer::Balance(int64_t shard, const float* a, const float* b) {
  const std::span<float> sum = Row(sums_, ordering_ == Training::CD_GRAB ? 0 : shard);
  const numerics::Routines& routines = ActiveRoutines();
  routines.subtract(sizes_.gradient, a, b, difference_.data());
  const bool adds = numerics::Dot(sum, difference_) <= 0;
  routines.add_scaled(sizes_.gradient, adds ? 1 : -1, difference_.data(), sum.data());
  return adds;
}

void ExampleBalancer::Place(int64_t shard, int64_t position, bool in_front) {
  const int64_t start = shard * sizes_.examples;
  const int64_t at_back = position - in_front_[shard];
  const int64_t place = in_front ? in_front_[shard]++ : sizes_.examples - 1 - at_back;
  next_[start + place] = current_[start + position];
}

void ExampleBalancer::Observe(int64_t step, std::span<const float> gradients) {
  const int64_t first = PositionOf(step);
  const bool in_pairs = ordering_ != Training::GRAB;
  for (int64_t i = 0; i < sizes_.in_step; i += in_pairs ? 2 : 1) {
    for (int64_t shard = 0; shard < sizes_.shards; ++shard) {
      const float* own = &gradients[((shard * sizes_.in_step) + i) * sizes_.gradient];
      const bool adds =
          Balance(shard, own, in_pairs ? own + sizes_.gradient : Row(last_means_, shard).data());
      Place(shard, first + i, adds);
      if (in_pairs) {
        Place(shard, first + i + 1, !adds);
      } else {
        ActiveRoutines().add_scaled(sizes_.gradient, 1 / static_cast<float>(sizes_.examples), own,
                                    Row(means_, shard).data());
      }
    }
  }
  if (first + sizes_.in_step == sizes_.examples) StartEpoch();
}

void ExampleBalancer::StartEpoch() {
  current_.swap(next_);
  last_means_.swap(means_);
  std::ranges::fill(next_, kFree);
  std::ranges::fill(in_front_, 0);
  std::ranges::fill(sums_, 0.0F);
  std::ranges::fill(means_, 0.0F);
}

void ExampleBalancer::Export(Arrays& arrays) const {
  const auto add = [&]<typename T>(const char* name, const std::vector<T>& values) {
    arrays.emplace(name, Array::View<T>(values, {std::ssize(values)}));
  };
  VisitState(add, current_, next_, in_front_, sums_, last_means_, means_);
}

absl::Status ExampleBalancer::Check(const Arrays& arrays, int64_t steps_done) const {
  Arrays own;
  Export(own);
  for (const auto& [name, array] : own) {
    VERBATIM_RETURN_IF_ERROR(CheckArray(arrays, name, array.dtype, array.shape));
  }
  // These numbers index the data, so they must be sound now and at the end of the epoch.
  const int64_t placed = PositionOf(steps_done + 1);
  for (int64_t shard = 0; shard < sizes_.shards; ++shard) {
    const int64_t start = shard * sizes_.examples;
    const auto now = arrays.at("order/current").values<int64_t>().subspan(start, sizes_.examples);
    const auto next = arrays.at("order/next").values<int64_t>().subspan(start, sizes_.examples);
    const int64_t in_front = arrays.at("order/in_front").values<int64_t>()[shard];
    bool sound = in_front >= 0 && in_front <= placed;
    if (sound) {
      std::vector<int64_t> finished(next.begin(), next.end());
      std::ranges::copy(now.subspan(placed), finished.begin() + in_front);
      sound = IsPermutation({now.begin(), now.end()}, start) && IsPermutation(finished, start);
    }
    if (!sound) return BadInput("the order of shard ", shard, " does not hold its examples");
  }
  return absl::OkStatus();
}

void ExampleBalancer::Import(const Arrays& arrays) {
  const auto take = [&]<typename T>(const char* name, std::vector<T>& values) {
    std::ranges::copy(arrays.at(name).values<T>(), values.begin());
  };
  VisitState(take, current_, next_, in_front_, sums_, last_means_, means_);
}

}  // namespace verbatim
