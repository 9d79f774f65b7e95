// The forms in which a spec is written down. Neither changes its id.
#ifndef VERBATIM_PIPELINE_SPEC_PUBLISHED_H_
#define VERBATIM_PIPELINE_SPEC_PUBLISHED_H_

#include "pipeline/spec/experiment.pb.h"

namespace verbatim {

// For all that is printed or stored: its URLs lose their passwords and tokens, which only a
// download needs.
Experiment WithoutSecrets(Experiment spec);

// For files that leave this machine: besides, its own files go by their names, since a directory
// would tell who wrote it.
Experiment ForPublishing(Experiment spec);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_SPEC_PUBLISHED_H_
