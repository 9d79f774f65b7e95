// Whether equal examples are copies or coincidences. In a table of a few yes-or-no columns most
// rows have an equal, and rightly so. This only advises `init` and messages; no result depends on
// it.
#ifndef VERBATIM_DATA_CHANCE_H_
#define VERBATIM_DATA_CHANCE_H_

#include "data/dataset.h"

namespace verbatim {

// Whether examples that were drawn independently would repeat about as often as these do, over all
// splits. It is false for data without repeats in which chance would hardly give one.
bool ChanceExplainsRepeats(const Dataset& dataset);

}  // namespace verbatim

#endif  // VERBATIM_DATA_CHANCE_H_
