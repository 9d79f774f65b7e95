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
  Arrays records;  // Mapped from the store, unless they were decoded or fetched just now.
  std::string records_sha256;
  bool from_cache = false;
};

// InvalidArgument if the data is missing or bad, or the spec pins other records.
absl::StatusOr<PreparedData> PrepareData(Data data, Store& store, const FetchOptions& options);

// Whether the spec pins its records and the hash of every file.
bool IsResolved(const Experiment& spec);

// `spec` with those filled in, as its id needs. It touches nothing if the spec is resolved, and
// decodes nothing if the store knows the digest. Sets `*decoded` if it had to decode.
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
