// CartPole. The physics is in double, with the project's own sine and cosine.
#include <cmath>
#include <cstdint>
#include <memory>
#include <numbers>
#include <span>
#include <utility>
#include <vector>

#include "base/registry.h"
#include "data/dataset.h"
#include "data/simulator.h"
#include "data/simulators/cartpole.pb.h"
#include "numerics/elementary.h"
#include "numerics/random.h"

namespace verbatim {
namespace {

constexpr int64_t kStateSize = 4;
constexpr float kLargestStart = 0.05F;

constexpr double kForce = 10;
constexpr double kGravity = 9.8;
constexpr double kPoleMass = 0.1;
constexpr double kTotalMass = 1.1;
constexpr double kHalfLength = 0.5;
constexpr double kSeconds = 0.02;
constexpr double kFarthest = 2.4;
constexpr double kSteepest = 12 * std::numbers::pi / 180;

// The state is the cart's place and speed, then the pole's angle and its rate. Action 1 pushes
// right.
class Physics final : public Simulator {
 public:
  int64_t state_size() const override { return kStateSize; }
  int64_t actions() const override { return 2; }

  Outcome Step(std::span<double> state, int64_t action) const override {
    double& place = state[0];
    double& speed = state[1];
    double& angle = state[2];
    double& rate = state[3];
    const double sine = numerics::SinPi(angle * std::numbers::inv_pi);
    const double cosine = numerics::CosPi(angle * std::numbers::inv_pi);
    const double push =
        ((action == 1 ? kForce : -kForce) + (kPoleMass * kHalfLength * rate * rate * sine)) /
        kTotalMass;
    const double turn = ((kGravity * sine) - (push * cosine)) /
                        (kHalfLength * ((4.0 / 3) - (kPoleMass * cosine * cosine / kTotalMass)));
    // Euler's method: the positions move by the old velocities.
    place += kSeconds * speed;
    speed += kSeconds * (push - (kPoleMass * kHalfLength * turn * cosine / kTotalMass));
    angle += kSeconds * rate;
    rate += kSeconds * turn;
    return {.reward = 1, .ended = std::abs(place) > kFarthest || std::abs(angle) > kSteepest};
  }
};

class Episodes final : public Dataset {
 public:
  Episodes(CartPole config, uint64_t split_seed)
      : config_(std::move(config)), split_seed_(split_seed) {}

  DataShape shape() const override { return {.simulator = std::make_shared<Physics>()}; }

  int64_t size(Split split) const override {
    if (split == Split::kTest) return 0;
    return split == Split::kTrain ? config_.episodes() : config_.validation_episodes();
  }

  Arrays Batch(Split split, std::span<const int64_t> examples) const override {
    return Draw(examples,
                {split_seed_, numerics::Purpose::kGeneratedData, static_cast<uint64_t>(split)});
  }

  Arrays TrainingBatch(std::span<const int64_t> examples, uint64_t seed,
                       int64_t epoch) const override {
    return Draw(examples, {seed, numerics::Purpose::kAugmentation, static_cast<uint64_t>(epoch)});
  }

 private:
  Arrays Draw(std::span<const int64_t> examples, numerics::RandomAddress address) const {
    const int64_t count = std::ssize(examples);
    const int64_t steps = config_.most_steps();
    std::vector<float> starts(count * kStateSize);
    std::vector<float> draws(count * steps);
    for (int64_t i = 0; i < count; ++i) {
      address.item = examples[i];
      address.draw = 0;
      numerics::RandomStream(address).FillUniform(
          -kLargestStart, kLargestStart, std::span(starts).subspan(i * kStateSize, kStateSize));
      address.draw = 1;
      numerics::RandomStream(address).FillUniform(0, 1, std::span(draws).subspan(i * steps, steps));
    }
    return {{"starts", Array::Of(std::move(starts), {count, kStateSize})},
            {"draws", Array::Of(std::move(draws), {count, steps})}};
  }

  CartPole config_;
  uint64_t split_seed_;
};

absl::StatusOr<Arrays> Decode(const Data& /*data*/, std::span<const SourceBytes> /*files*/) {
  return Arrays();  // The config says it all.
}

absl::StatusOr<std::unique_ptr<Dataset>> Open(const Data& data, const Arrays& /*records*/,
                                              uint64_t split_seed) {
  return std::make_unique<Episodes>(data.GetExtension(cartpole), split_seed);
}

const bool kRegistered = Registry<Reader>::Add(
    "verbatim.cartpole", {.decode = Decode, .open = Open, .reads_files = false});

}  // namespace
}  // namespace verbatim
