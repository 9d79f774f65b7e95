// The id of an experiment: the SHA-256 of a canonical encoding of its spec (docs/identity.md).
#ifndef VERBATIM_PIPELINE_SPEC_IDENTITY_H_
#define VERBATIM_PIPELINE_SPEC_IDENTITY_H_

#include <string>

#include "pipeline/spec/experiment.pb.h"

namespace verbatim {

// `spec` has been checked, and data.records_sha256 is filled in.
std::string ExperimentId(const Experiment& spec);

// The bytes that ExperimentId hashes.
std::string CanonicalEncoding(const Experiment& spec);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_SPEC_IDENTITY_H_
