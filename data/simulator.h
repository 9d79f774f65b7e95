// The world that an agent acts in. A batch gives each episode its first state and a random number
// for each of its steps, so an episode is a function of the batch and the weights, and there is
// nothing for a checkpoint to save.
#ifndef VERBATIM_DATA_SIMULATOR_H_
#define VERBATIM_DATA_SIMULATOR_H_

#include <cstdint>
#include <span>

namespace verbatim {

class Simulator {
 public:
  struct Outcome {
    double reward = 0;
    bool ended = false;
  };

  virtual ~Simulator() = default;
  virtual int64_t state_size() const = 0;
  virtual int64_t actions() const = 0;
  // The same bits on any processor.
  virtual Outcome Step(std::span<double> state, int64_t action) const = 0;
};

}  // namespace verbatim

#endif  // VERBATIM_DATA_SIMULATOR_H_
