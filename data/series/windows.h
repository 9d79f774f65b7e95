// Time series cut into examples: from some rows, predict the last series over the next ones. A
// window starts at every row, and lies wholly within its split. Each series is standardised by the
// training rows.
#ifndef VERBATIM_DATA_SERIES_WINDOWS_H_
#define VERBATIM_DATA_SERIES_WINDOWS_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "data/dataset.h"

namespace verbatim {

// One array, "values" [row, series].
Arrays SeriesRecords(std::vector<float> values, int64_t series);

struct WindowSizes {
  int64_t context = 0;
  int64_t horizon = 0;
  int64_t train_rows = 0;
  int64_t validation_rows = 0;  // The rest tests.
};

absl::StatusOr<std::unique_ptr<Dataset>> OpenWindows(const Arrays& records,
                                                     const WindowSizes& sizes);

}  // namespace verbatim

#endif  // VERBATIM_DATA_SERIES_WINDOWS_H_
