// From a spec to its decoded records, which experiments on the same data share through the store.
// The spec has been checked.
#ifndef VERBATIM_PIPELINE_FETCH_PREPARE_H_
#define VERBATIM_PIPELINE_FETCH_PREPARE_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "base/array.h"
#include "data/data.pb.h"
#include "data/dataset.h"
#include "pipeline/fetch/sources.h"
#include "pipeline/spec/experiment.pb.h"
#include "pipeline/store/store.h"

namespace verbatim {

struct PreparedData {
  Arrays records;
  std::string records_sha256;
  bool from_cache = false;
};

// InvalidArgument if the data is missing or bad, or the spec pins other records.
absl::StatusOr<PreparedData> PrepareData(const Data& data, Store& store,
                                         const FetchOptions& options);

// `spec` with data.records_sha256 filled in, as its id needs. It touches nothing if the spec pins
// the digest, and reads no data if the store knows it. Sets `*decoded` if it had to decode.
absl::StatusOr<Experiment> ResolveSpec(Experiment spec, Store& store, const FetchOptions& options,
                                       bool* decoded = nullptr);

struct OpenedDataset {
  std::unique_ptr<Dataset> dataset;
  bool from_cache = false;
};

absl::StatusOr<OpenedDataset> OpenDataset(const Experiment& spec, Store& store,
                                          const FetchOptions& options);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_FETCH_PREPARE_H_
