#ifndef VERBATIM_PIPELINE_TRAIN_METRICS_CSV_H_
#define VERBATIM_PIPELINE_TRAIN_METRICS_CSV_H_

#include <string>

#include "pipeline/train/curve.pb.h"
#include "pipeline/train/plan.h"

namespace verbatim {

// The text of metrics.csv. It is hashed into the result, so it is fixed to the byte
// (docs/identity.md).
std::string FormatMetricsCsv(const Plan& plan, const Curve& curve);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_TRAIN_METRICS_CSV_H_
