// The timer's events in Chrome's JSON trace format, which Perfetto and chrome://tracing open.
#ifndef VERBATIM_PIPELINE_MEASURE_TIMELINE_H_
#define VERBATIM_PIPELINE_MEASURE_TIMELINE_H_

#include <string>
#include <string_view>
#include <vector>

#include "pipeline/measure/profile.pb.h"

namespace verbatim {

class Timeline {
 public:
  // Each rank of the experiment becomes a track, whose time starts at 0.
  void Add(std::string_view experiment, const std::vector<RankProfile>& ranks);

  std::string Json() const;

 private:
  int tracks_ = 0;
  std::vector<std::string> events_;
};

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_MEASURE_TIMELINE_H_
