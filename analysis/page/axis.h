// An axis with round ticks.
#ifndef VERBATIM_ANALYSIS_PAGE_AXIS_H_
#define VERBATIM_ANALYSIS_PAGE_AXIS_H_

#include <cstdint>
#include <string>
#include <vector>

namespace verbatim::page {

enum class Scale : uint8_t { kLinear, kWholeNumbers, kLogarithmic };

// Whether an axis can hold the value.
bool Fits(double value, Scale scale);

class Axis {
 public:
  struct Tick {
    double value;
    std::string label;
  };

  // Both fit the scale, and `least` is at most `most`.
  Axis(double least, double most, Scale scale);

  // From 0 at the start to 1 at the end; what lies beyond is put there.
  double Place(double value) const;
  const std::vector<Tick>& ticks() const { return ticks_; }

 private:
  void AddEvenTicks(double least, double most);
  void AddDecadeTicks();

  Scale scale_;
  double start_;  // Logarithms on such a scale.
  double end_;
  std::vector<Tick> ticks_;
};

}  // namespace verbatim::page

#endif  // VERBATIM_ANALYSIS_PAGE_AXIS_H_
