#ifndef VERBATIM_PIPELINE_SPEC_NATIVE_H_
#define VERBATIM_PIPELINE_SPEC_NATIVE_H_

#include "pipeline/spec/experiment.pb.h"

namespace verbatim {

// If so, its runs agree within a tolerance only, and one id may have many results.
inline bool IsNative(const Experiment& spec) { return spec.numerics() == Experiment::NATIVE; }

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_SPEC_NATIVE_H_
