#include "pipeline/measure/timeline.h"

#include <cstddef>
#include <cstdint>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "pipeline/report/text.h"

namespace verbatim {
namespace {

std::string Microseconds(int64_t ns) { return absl::StrFormat("%d.%03d", ns / 1000, ns % 1000); }

}  // namespace

void Timeline::Add(std::string_view experiment, const std::vector<RankProfile>& ranks) {
  for (size_t rank = 0; rank < ranks.size(); ++rank) {
    const int track = ++tracks_;
    const auto add = [&](std::string_view name, std::string_view type, JsonObject fields) {
      fields.Add("name", JsonString(name)).Add("ph", JsonString(type));
      events_.push_back(fields.Add("pid", track).Add("tid", track).OneLine());
    };
    const std::string title = JsonString(absl::StrCat(experiment, " rank ", rank));
    add("process_name", "M", JsonObject().Add("args", JsonObject().Add("name", title).OneLine()));
    for (const PhaseEvent& event : ranks[rank].event()) {
      JsonObject fields;
      fields.Add("ts", Microseconds(event.start_ns()))
          .Add("dur", Microseconds(event.duration_ns()));
      if (event.has_peak_bytes()) {
        JsonObject memory;
        memory.Add("peak_bytes", event.peak_bytes()).Add("rise_bytes", event.rise_bytes());
        if (event.has_device_peak_bytes())
          memory.Add("device_peak_bytes", event.device_peak_bytes());
        fields.Add("args", memory.OneLine());
      }
      add(event.phase(), "X", fields);
    }
  }
}

std::string Timeline::Json() const {
  return absl::StrCat(R"({"otherData": {"format": 1}, "traceEvents": [)", "\n",
                      absl::StrJoin(events_, ",\n"), "\n]}\n");
}

}  // namespace verbatim
