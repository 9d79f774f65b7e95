#ifndef VERBATIM_PIPELINE_SPEC_PUBLISHED_H_
#define VERBATIM_PIPELINE_SPEC_PUBLISHED_H_

#include "pipeline/spec/experiment.pb.h"

namespace verbatim {

// The spec for files that leave this machine: its own files go by their names, since a directory
// would tell who wrote it. The id is the same.
inline Experiment ForPublishing(Experiment spec) {
  for (Source& source : *spec.mutable_data()->mutable_source()) {
    for (SourceFile& file : *source.mutable_file()) {
      if (file.has_path() && file.has_name()) file.set_path(file.name());
    }
  }
  return spec;
}

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_SPEC_PUBLISHED_H_
