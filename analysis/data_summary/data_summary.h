// What `verbatim data show` says of a dataset. It sees the batches that a model would see.
#ifndef VERBATIM_ANALYSIS_DATA_SUMMARY_DATA_SUMMARY_H_
#define VERBATIM_ANALYSIS_DATA_SUMMARY_DATA_SUMMARY_H_

#include <cstdint>
#include <string>

#include "data/dataset.h"
#include "nlohmann/json_fwd.hpp"

namespace verbatim {

// Split sizes, batch shapes, class balance, trivial baselines and the first training example, fit
// for a terminal.
std::string DataSummaryText(const Dataset& dataset, int64_t batch_size);

// The same as the keys "splits", "copies", "batch", "vocabulary", "classes", "baselines" and
// "example".
nlohmann::ordered_json DataSummaryJson(const Dataset& dataset, int64_t batch_size);

}  // namespace verbatim

#endif  // VERBATIM_ANALYSIS_DATA_SUMMARY_DATA_SUMMARY_H_
