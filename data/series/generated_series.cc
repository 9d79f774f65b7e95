#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "base/registry.h"
#include "data/series/generated_series.pb.h"
#include "data/series/windows.h"
#include "numerics/elementary.h"
#include "numerics/random.h"

namespace verbatim {
namespace {

absl::StatusOr<Arrays> Decode(const Data& data, std::span<const SourceBytes> /*files*/) {
  const GeneratedSeries& config = data.GetExtension(generated_series);
  std::vector<float> values(int64_t{config.rows()} * config.series());
  numerics::RandomStream({.purpose = numerics::Purpose::kGeneratedData}).FillNormal(0, 0.1, values);
  auto value = values.begin();
  for (int row = 0; row < config.rows(); ++row) {
    for (int series = 0; series < config.series(); ++series) {
      *value++ += static_cast<float>(numerics::SinPi(row / (4.3 + (1.7 * series))));
    }
  }
  return SeriesRecords(std::move(values), config.series());
}

absl::StatusOr<std::unique_ptr<Dataset>> Open(const Data& data, const Arrays& records,
                                              uint64_t /*split_seed*/) {
  const GeneratedSeries& config = data.GetExtension(generated_series);
  const int64_t fifth = config.rows() / 5;
  return OpenWindows(records, {config.context(), config.horizon(), 3 * fifth, fifth});
}

const bool kRegistered = Registry<Reader>::Add(
    "verbatim.generated_series", {.decode = Decode, .open = Open, .reads_files = false});

}  // namespace
}  // namespace verbatim
