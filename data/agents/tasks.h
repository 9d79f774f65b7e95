// What agents learn from records of ASCII text. docs/tasks.md shows an example of each.
#ifndef VERBATIM_DATA_AGENTS_TASKS_H_
#define VERBATIM_DATA_AGENTS_TASKS_H_

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "data/agents/framing.pb.h"
#include "data/dataset.h"
#include "data/formats/string_table.h"

namespace verbatim {

// A row is a task and its solution.
inline Arrays ProblemRecords(const StringTable& rows) { return StringRecords("problems", rows); }

// A row is a step: the episode's claim if it is the first, else nothing; then its thought, action
// and observation.
inline Arrays TraceRecords(const StringTable& rows) { return StringRecords("steps", rows); }

// A row is a request, the call that answers it, and the functions on offer: a line each, with the
// right one first.
inline Arrays CallRecords(const StringTable& rows) { return StringRecords("calls", rows); }

// Of problems: each task and its solution, cut into windows. A window's number is its round.
absl::StatusOr<std::unique_ptr<Dataset>> OpenSolutions(const Arrays& records,
                                                       const Framing& framing, uint64_t split_seed);

// Of traces: the end of an episode so far, labelled with the kind of its next action.
absl::StatusOr<std::unique_ptr<Dataset>> OpenNextActions(const Arrays& records,
                                                         const Framing& framing,
                                                         uint64_t split_seed);

// Of traces: each claim, whose passage is what its first successful search found.
absl::StatusOr<std::unique_ptr<Dataset>> OpenClaims(const Arrays& records, const Framing& framing,
                                                    uint64_t split_seed);

// Of calls: each request and its call, whose passage is the right function. Other functions of
// the same split fill each offer up to `offered`.
absl::StatusOr<std::unique_ptr<Dataset>> OpenCalls(const Arrays& records, const Framing& framing,
                                                   int64_t offered, uint64_t split_seed);

}  // namespace verbatim

#endif  // VERBATIM_DATA_AGENTS_TASKS_H_
