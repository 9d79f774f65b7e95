// Tells whether two overrides of a spec contend for one value.
#ifndef VERBATIM_PIPELINE_SWEEP_CLASH_H_
#define VERBATIM_PIPELINE_SWEEP_CLASH_H_

#include <string_view>

namespace verbatim::sweep {

// Whether setting the field `later` discards what was set at `earlier`: it is the same field
// however spelled, a block or list around it, or within a rival choice, as training.steps is to
// training.epochs. A field within a block that was set earlier only refines that block.
bool Undoes(std::string_view later, std::string_view earlier);

}  // namespace verbatim::sweep

#endif  // VERBATIM_PIPELINE_SWEEP_CLASH_H_
